use std::sync::Arc;

use serde_json::{Value, json};

use super::generate::Generator;
use super::{Coverage, kinds};
use crate::scenario::Crds;

fn generated(seed: u64, crds: &Crds) -> Vec<Value> {
    let (mut generator, coverage) =
        (Generator::new(seed, kinds::custom(crds)), Coverage::default());
    let next = |number: usize| {
        let scenario = generator.next(&coverage)?;
        generator.learn(&scenario, Some(number % 3));
        assert!(crds.observing(scenario.clone(), Arc::default()).is_some(), "{}", json!(scenario));
        Some(json!(scenario))
    };
    (0..300).filter_map(next).collect()
}

#[test]
fn a_seed_gives_its_own_scenarios_and_all_are_valid() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/kinds.crd.yaml");
    let crds = Crds::read(file.as_ref()).unwrap();

    let [first, again, other] = [1, 1, 2].map(|seed| generated(seed, &crds));

    assert_eq!(first.len(), 300);
    assert!(first == again && first != other);
}
