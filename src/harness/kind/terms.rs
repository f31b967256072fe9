//! Which generic rules hold for a kind that their authors have never seen.

use std::sync::LazyLock;

use super::standard::standard_resources;
use crate::model::{Capability, Resource};

/// What a generic rule has declared.
#[derive(Clone, Default)]
pub struct Terms {
    /// The standard kinds that it is not for.
    pub left_out: &'static [&'static str],
    pub needs: Vec<Capability>,
}

impl Terms {
    /// Whether they leave out every standard kind that shares some trait with a user's: its
    /// resource, its scope, or being custom or not. Leaving out fewer only saves time.
    pub fn leave_out(&self, resource: &Resource, is_custom: bool) -> bool {
        static STANDARD: LazyLock<Vec<(Resource, bool)>> = LazyLock::new(standard_resources);
        let leave_out_all = |is_alike: &dyn Fn(&Resource, bool) -> bool| {
            let mut alike = STANDARD.iter().filter(|(it, custom)| is_alike(it, *custom)).peekable();
            alike.peek().is_some()
                && alike.all(|(it, _)| self.left_out.contains(&it.plural.as_ref()))
        };
        (!is_custom && self.left_out.contains(&resource.plural.as_ref()))
            || leave_out_all(&|standard, _| standard.namespaced == resource.namespaced)
            || leave_out_all(&|_, custom| custom == is_custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::resources::{CLAIMS, PODS, VOLUMES};

    #[test]
    fn a_kind_is_left_out_only_with_all_that_are_like_it() {
        let leaves_out = |left_out, resource: &Resource, is_custom| {
            Terms { left_out, needs: Vec::new() }.leave_out(resource, is_custom)
        };
        assert!(leaves_out(&["pods"], &PODS, false) && !leaves_out(&["pods"], &CLAIMS, false));
        assert!(leaves_out(&["clusterroles", "clusterwidgets"], &VOLUMES, false));
        assert!(leaves_out(&["widgets", "clusterwidgets"], &CLAIMS, true));
        assert!(!leaves_out(&["widgets", "clusterwidgets"], &CLAIMS, false));
        assert!(!leaves_out(&["clusterwidgets"], &VOLUMES, true));
    }
}
