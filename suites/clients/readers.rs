//! Each client lists and then watches with its own mix of selectors, limits, versions and media
//! types. In each of these checks, the list has what was selected, and a watch from its version
//! gives the later changes to that and to nothing else.

use super::{ALIKE, JSON, PROTOBUF, TABLE, as_list, given_cached, with_query};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Selects {
    All,
    Name,
    Label,
}

/// How one client reads.
#[derive(Clone, Copy)]
struct Habit {
    selects: Selects,
    /// The query and the `Accept` header of the list.
    list: (&'static str, &'static str),
    /// The same of the watch.
    watch: (&'static str, &'static str),
    /// The value of `watch`.
    spelling: &'static str,
    headers: &'static [(&'static str, &'static str)],
}

const GO_JSON: &str = "application/json, */*";
const FROM_THE_CACHE: &str = "limit=500&resourceVersion=0";
const REFLECTOR_WATCH: &str = "allowWatchBookmarks=true&timeout=7m30s&timeoutSeconds=450";
const METADATA_LIST: &str = "\
    application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,\
    application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const METADATA: &str = "\
    application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,\
    application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

const KUBECTL: Habit = Habit {
    selects: Selects::All,
    list: ("limit=500", TABLE),
    watch: ("", TABLE),
    spelling: "true",
    headers: &[("accept-encoding", "gzip")],
};

const INFORMER: Habit =
    Habit { list: (FROM_THE_CACHE, GO_JSON), watch: (REFLECTOR_WATCH, GO_JSON), ..KUBECTL };

const COMPONENT: Habit =
    Habit { list: (FROM_THE_CACHE, PROTOBUF), watch: (REFLECTOR_WATCH, PROTOBUF), ..KUBECTL };

const HABITS: &[(&str, &str, Habit)] = &[
    (
        "kubectl-get-by-label",
        "`kubectl get --watch --selector` works: Tables, with a label selector and a limit.",
        Habit { selects: Selects::Label, ..KUBECTL },
    ),
    (
        "kubectl-get-by-name",
        "`kubectl get --watch --field-selector` works: Tables, with a selector for one name and a \
         limit.",
        Habit { selects: Selects::Name, ..KUBECTL },
    ),
    (
        "kubectl-wait",
        "`kubectl wait` works: an informer of one name, which starts at version 0 with a limit.",
        Habit {
            selects: Selects::Name,
            list: (FROM_THE_CACHE, JSON),
            watch: ("allowWatchBookmarks=true&timeoutSeconds=450", JSON),
            ..KUBECTL
        },
    ),
    (
        "informer",
        "An informer of client-go works: a list at version 0 with a limit, and a watch with \
         bookmarks and two timeouts.",
        INFORMER,
    ),
    (
        "informer-after-expiry",
        "An informer of one name works once its version has expired, when it lists with a limit \
         and no version.",
        Habit { selects: Selects::Name, list: ("limit=500", GO_JSON), ..INFORMER },
    ),
    (
        "metadata-informer",
        "An informer of metadata works, such as the garbage collector's. It prefers protobuf for \
         every kind.",
        Habit {
            list: (FROM_THE_CACHE, METADATA_LIST),
            watch: (REFLECTOR_WATCH, METADATA),
            ..KUBECTL
        },
    ),
    (
        "controller-runtime-cache",
        "A cache of controller-runtime works: an informer with a label selector, which prefers \
         protobuf.",
        Habit { selects: Selects::Label, ..COMPONENT },
    ),
    (
        "kubelet-volume",
        "A kubelet can follow an object that a Pod mounts: an informer of one name, which prefers \
         protobuf.",
        Habit { selects: Selects::Name, ..COMPONENT },
    ),
    (
        "python",
        "The Python client works, which writes `True` with a capital and gives even a GET a \
         `Content-Type`.",
        Habit {
            selects: Selects::Label,
            list: ("watch=False", JSON),
            watch: ("allowWatchBookmarks=True&timeoutSeconds=300", JSON),
            spelling: "True",
            headers: &[("accept-encoding", "identity"), ("content-type", JSON)],
        },
    ),
    (
        "java-informer",
        "An informer of the Java client works, which lists at version 0 with `watch=false` and no \
         limit.",
        Habit {
            list: ("resourceVersion=0&watch=false", JSON),
            watch: ("timeoutSeconds=300", JSON),
            ..KUBECTL
        },
    ),
];

pub fn checks() -> Vec<Check> {
    let row = |&(name, statement, habit): &(&str, &str, Habit)| {
        check!(list_and_watch, habit).row(name, statement).observed().generic_but(ALIKE)
    };
    HABITS.iter().map(row).collect()
}

impl Habit {
    fn shape<'a, Answer>(
        self,
        call: Call<'a, Answer>,
        (query, accept): (&str, &str),
        wanted: &Object,
    ) -> Call<'a, Answer> {
        let call = match self.selects {
            Selects::All => call,
            Selects::Name => call.only(&wanted.address.name),
            Selects::Label => call.labelled("mark=wanted"),
        };
        let call = with_query(call, query).accept(accept);
        self.headers.iter().fold(call, |call, (name, value)| call.header(name, value))
    }
}

async fn list_and_watch(cx: Context, habit: Habit) -> Verdict {
    let kind = cx.kind().await?;
    let wanted = kind.settled(cx.given(kind.sample("a").with(MARK, "wanted")).await?).await?;
    let other = kind.given("ab").await?;
    if habit.list.0.contains("resourceVersion=0") {
        given_cached(&cx, |cx| cx.list(&kind), &[&wanted, &other]).await?;
    }
    let has_both = habit.selects == Selects::All;

    let list = habit.shape(cx.list(&kind), habit.list, &wanted).await?.expect_body()?;
    as_list(&list).expect_items(&[&wanted, &other][..if has_both { 2 } else { 1 }])?;
    list.expect_no_more()?;

    let other = cx.given_change(&other, "/metadata/labels/step", "2").await?;
    let watch = cx.watch(&kind).spelled(habit.spelling).version(list.version());
    let watch = habit.shape(watch, habit.watch, &wanted).await?.expect_open()?.ignoring_bookmarks();
    let wanted = cx.given_change(&wanted, "/metadata/labels/step", "2").await?;

    if has_both {
        expect_modified(&watch, &other).await?;
    }
    expect_modified(&watch, &wanted).await
}

/// Goes by the name and the version, which every form of an object has.
async fn expect_modified(watch: &Watch, object: &Object) -> Verdict {
    let event = watch.expect_named("MODIFIED", &object.address.name).await?;
    let row = if event.at("/object/kind") == "Table" { "/rows/0/object" } else { "" };
    event.expect(&format!("/object{row}/metadata/resourceVersion"), object.version())
}
