//! The rules that are on, each with its mode: a configuration, ready for requests.

use foldhash::{HashMap, HashSet};

use crate::admission::{Request, Severity};
use crate::cluster::Watch;
use crate::config::{Config, Exemption, FamilyConfig};
use crate::formats::selector::Selector;
use crate::rules::namespace_labels::{NAME_LABEL, NamespaceLabels};
use crate::rules::{
    self, Enforcement, Family, Gates, Hook, Mode, Namespaces, Need, Phase, Release, Rule, Settings, Target, release,
};

/// The rules that are on, and the configuration that they come from.
pub struct Policy {
    pub settings: Settings,
    pub(super) config: Config,
    pub(super) active: Vec<Active>,
    /// For each kind that a rule names, and for any other as `*`: the positions in `active` of the rules to try.
    by_kind: HashMap<&'static str, Vec<usize>>,
}

/// A rule that is on.
pub struct Active {
    pub rule: &'static Rule,
    pub mode: Mode,
    /// The configuration of the rule's family.
    pub family: FamilyConfig,
    /// Whether the rule stands for a check that the API server makes itself.
    pub is_files_only: bool,
    pub targets: Vec<ScopedTarget>,
    /// The rule refuses its calls until these have listed their objects. See [`Policy::await_watches`].
    pub awaited: Vec<Watch>,
}

/// One target of a rule, and the namespaces that it applies in.
pub struct ScopedTarget {
    pub target: &'static Target,
    pub namespaces: Selector,
}

/// Whether any request could come through `hook`. It may need a namespace or kinds that `settings` do not give.
fn can_match(hook: &Hook, settings: &Settings) -> bool {
    let has_namespace = hook.namespaces != Namespaces::Own || settings.own_namespace.is_some();
    has_namespace && hook.expansion.is_none_or(|expansion| !(expansion.selections)(settings).is_empty())
}

impl Active {
    /// The rule as the configuration has it, or `None` if it is off.
    fn new(rule: &'static Rule, config: &Config, settings: &Settings) -> Option<Self> {
        let mode = config.mode_of(rule);
        let family = config.family(rule.family);
        let mut targets = Vec::new();
        for target in rule.targets {
            if can_match(target.hook, settings) {
                let namespaces = target.hook.namespaces.selector(&family.namespace_selector.0, settings);
                targets.push(ScopedTarget { target, namespaces });
            }
        }
        let is_on =
            mode != Mode::Off && !targets.is_empty() && rule.gates.iter().all(|gate| settings.gates.is_on(*gate));
        if !is_on {
            return None;
        }
        Some(Self { rule, mode, family, is_files_only: rule.family.is_files_only(), targets, awaited: Vec::new() })
    }

    fn request_kinds(&self) -> impl Iterator<Item = &'static str> {
        self.rule.targets.iter().map(Target::request_kind)
    }

    /// The needs that the rule declares, and the labels of namespaces if it is kept to some by their labels.
    fn needs(&self) -> impl Iterator<Item = Need> {
        let mut terms = self.targets.iter().flat_map(|scoped| &scoped.namespaces.requirements);
        let reads_labels = terms.any(|term| term.key != NAME_LABEL);
        let of_selectors = if reads_labels { Some(NamespaceLabels::NEED) } else { None };
        self.rule.needs.iter().copied().chain(of_selectors)
    }

    fn uses(&self, watch: &Watch) -> bool {
        self.needs().any(|need| matches!(need, Need::Watch(needed) if needed.resource.is_kind_of(watch.resource)))
    }
}

/// The positions in `active` of the rules that could match a request for `kind`, in the order that they run.
fn positions_for(kind: &str, active: &[Active]) -> Vec<usize> {
    let is_for_kind = |at: &usize| active[*at].request_kinds().any(|named| named == kind || named == "*");
    let mut positions: Vec<usize> = (0..active.len()).filter(is_for_kind).collect();
    // Validators that spend come last, so that a request that another one denies has spent nothing.
    positions.sort_by_key(|at| active[*at].rule.phase() == Phase::Validate && active[*at].rule.spends());
    positions
}

impl Enforcement for Policy {
    fn severity(&self, rule: &Rule, request: &Request) -> Option<Severity> {
        let active = self.active.iter().find(|active| active.rule.id == rule.id)?;
        Some(self.severity_of(Severity::Error, active, request))
    }

    fn exempt_people(&self, rule: &Rule, request: &Request) -> Vec<String> {
        let exemptions = self.config.exemptions.iter().filter(|exemption| exemption.applies_to(rule, request));
        exemptions.flat_map(Exemption::people).collect()
    }
}

impl Policy {
    /// What becomes of a finding of this severity, under the rule's mode and the exemptions.
    pub(super) fn severity_of(&self, found: Severity, active: &Active, request: &Request) -> Severity {
        let is_exempt = || self.config.exemptions.iter().any(|exemption| exemption.covers(active.rule, request));
        match (found, active.mode) {
            (Severity::Error | Severity::Warning, Mode::Audit) => Severity::Audited,
            (Severity::Error, _) if is_exempt() => Severity::Exempted,
            (Severity::Error, Mode::Warn) => Severity::Warning,
            (severity, _) => severity,
        }
    }

    /// The policy for a cluster. It leaves to the API server the checks that the API server makes itself.
    pub fn new(config: Config, gates: Gates, own_namespace: Option<String>) -> Self {
        let table = rules::table().filter(|rule| !rule.family.is_files_only());
        Self::of_rules(table, config, gates, own_namespace)
    }

    /// The same policy for files, with the rules that stand for the API server.
    pub fn for_files(self) -> Self {
        Self::of_rules(rules::table(), self.config, self.settings.gates, self.settings.own_namespace)
    }

    /// The policy of those rules of `table` that the configuration and the gates leave on.
    pub fn of_rules(
        table: impl Iterator<Item = &'static Rule>,
        config: Config,
        gates: Gates,
        own_namespace: Option<String>,
    ) -> Self {
        let settings = config.settings(gates, own_namespace);
        let active: Vec<Active> = table.filter_map(|rule| Active::new(rule, &config, &settings)).collect();
        let kinds: HashSet<&str> = active.iter().flat_map(Active::request_kinds).collect();
        let by_kind = kinds.into_iter().map(|kind| (kind, positions_for(kind, &active))).collect();
        Self { settings, config, active, by_kind }
    }

    /// The same configuration, for another release.
    pub fn in_release(&self, release: Release) -> Self {
        Self::new(self.config.clone(), self.settings.gates.in_release(release), self.settings.own_namespace.clone())
    }

    /// The same configuration, with `family` on and enforcing.
    pub fn enforcing(&self, family: Family) -> Self {
        let mut config = self.config.clone();
        let family_config = config.families.entry(family).or_default();
        family_config.enabled = true;
        family_config.mode = Mode::Enforce;
        Self::new(config, self.settings.gates, self.settings.own_namespace.clone())
    }

    /// Whether a rule is on that differs between releases.
    pub fn depends_on_release(&self) -> bool {
        self.rules().any(|(rule, _)| rule.family == release::FAMILY)
    }

    /// The rules that could match a request for `kind`, in order.
    pub(super) fn candidates(&self, phase: Phase, kind: &str) -> impl Iterator<Item = &Active> + use<'_> {
        let positions = self.by_kind.get(kind).or_else(|| self.by_kind.get("*")).into_iter().flatten();
        positions.map(|at| &self.active[*at]).filter(move |active| active.rule.phase() == phase)
    }

    pub fn active(&self) -> &[Active] {
        &self.active
    }

    pub fn rules(&self) -> impl Iterator<Item = (&'static Rule, Mode)> {
        self.active.iter().map(|active| (active.rule, active.mode))
    }

    /// The namespaces in which `rule` applies to its first target, or `None` if the rule is off.
    pub fn namespaces_of(&self, rule: &Rule) -> Option<&Selector> {
        let active = self.active.iter().find(|active| active.rule.id == rule.id)?;
        active.targets.first().map(|scoped| &scoped.namespaces)
    }

    /// Whether a rule of `family` changes objects.
    pub fn mutates_in(&self, family: Family) -> bool {
        self.rules().any(|(rule, mode)| mode == Mode::Enforce && rule.family == family && rule.phase() == Phase::Mutate)
    }

    /// All that the policy asks of the cluster. A need may come more than once.
    pub fn needs(&self) -> impl Iterator<Item = Need> {
        let of_rules = self.active.iter().flat_map(Active::needs);
        let of_release = if self.depends_on_release() { Some(release::NEED) } else { None };
        of_rules.chain(of_release)
    }

    /// Takes note of watches that have failed to start. A family that enforces a rule with one of them is not loaded, so
    /// all its enforced rules refuse their calls, with the watch's error, until that watch has listed its objects.
    pub fn await_watches(&mut self, failed: &[Watch]) {
        for watch in failed {
            let enforced = self.active.iter().filter(|active| active.mode == Mode::Enforce);
            let families: Vec<Family> =
                enforced.filter(|active| active.uses(watch)).map(|active| active.rule.family).collect();
            for active in &mut self.active {
                if active.mode == Mode::Enforce && families.contains(&active.rule.family) {
                    active.awaited.push(*watch);
                }
            }
        }
    }

    /// One watch for each kind that a rule needs watched, in the version that the release serves.
    pub fn watches(&self) -> Vec<Watch> {
        let mut watches: Vec<Watch> = Vec::new();
        for need in self.needs() {
            if let Need::Watch(watch) = need
                && watches.iter().all(|known| !known.resource.is_kind_of(watch.resource))
            {
                watches.push(Watch { resource: self.settings.gates.release().serving(watch.resource), ..watch });
            }
        }
        watches
    }
}
