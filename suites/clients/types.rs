//! What can change its type can also change it back. A server may have code for one direction
//! only, or merge the new value into what is left of the old.

use crate::prelude::*;
use crate::verbs::ways::Way;

pub fn checks() -> Vec<Check> {
    let free_value = Way::ALL.map(|way| {
        let statement = format!(
            "{} can turn a value that has no schema from a scalar, a list or a map into each of \
             the others.",
            way.subject()
        );
        let name = format!("{}-changes-a-free-value", way.id());
        check!(free_value_changes_type, way).row(&name, &statement).observed().needs([Crds])
    });
    let services = [
        check!(port_changes_between_number_and_name).observed(),
        check!(service_changes_between_alias_and_address).observed(),
    ];
    free_value.into_iter().chain(services).collect()
}

async fn free_value_changes_type(cx: Context, way: Way) -> Verdict {
    let crd = Crd::with_spec(json!({"value": {"x-kubernetes-preserve-unknown-fields": true}}));
    let widgets = cx.define_shared(crd).await?;
    let start = widgets.manifest("a").with("/spec/value", 1);
    let mut widget = cx.apply(start).by("applier").given().await?;
    let (text, list, map) = (json!("1"), json!(["1"]), json!({"k": "1"}));

    for value in [&text, &list, &map, &text, &map, &list, &text, &json!(1)] {
        widget = way.set(&cx, &widget, "/spec/value", value.clone()).await?.expect_ok()?;
        widget.expect("/spec/value", value)?;
    }
    cx.get(&widget).await?.expect_object(&widget)
}

/// Each way to write can turn a Service's `targetPort` from a number into a name, and back.
async fn port_changes_between_number_and_name(cx: Context) -> Verdict {
    let ports = |target: &Value| json!([{"port": 80, "protocol": "TCP", "targetPort": target}]);
    let (number, name) = (json!(8080), json!("http"));
    let headless = SERVICES.manifest("a").with("/spec/clusterIP", "None");
    let mut service = cx.given(headless.with("/spec/ports", ports(&number))).await?;

    for way in Way::ALL {
        for target in [&name, &number] {
            service = way.set(&cx, &service, "/spec/ports", ports(target)).await?.expect_ok()?;
            service.expect("/spec/ports", ports(target))?;
        }
    }
    cx.get(&service).await?.expect_object(&service)
}

/// Each way to write can turn an `ExternalName` Service into one with a cluster IP, and back. It
/// gains and loses the address, and the fields that go with one.
async fn service_changes_between_alias_and_address(cx: Context) -> Verdict {
    let spec = json!({"type": "ExternalName", "externalName": "a.test", "ports": [{"port": 80}]});
    let mut service = cx.given(SERVICES.manifest("a").with("/spec", spec)).await?;
    let of_an_address = ["/spec/clusterIP", "/spec/clusterIPs", "/spec/ipFamilies"];

    for way in Way::ALL {
        service = way.set(&cx, &service, "/spec/type", "ClusterIP").await?.expect_ok()?;
        of_an_address.iter().try_for_each(|path| service.expect(path, present()))?;

        service = way.set(&cx, &service, "/spec/type", "ExternalName").await?.expect_ok()?;
        of_an_address.iter().try_for_each(|path| service.expect(path, absent()))?;
    }
    Ok(())
}
