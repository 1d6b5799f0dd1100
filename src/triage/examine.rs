//! Traces a campaign's failure to its bugs as cheaply as it can, and reduces only what it cannot explain.

use super::blame::impatient;
use super::known::Bug;
use super::reduce::Failing;
use super::steering::{self, Rule, Steering, starters};
use super::{Dossier, Investigator, Known, Rank, Result, Sighting, Signature};
use crate::compile::{Config, EnvironmentError};
use crate::ir::Case;
use crate::oracle::{Judge, Judgement, Rigour, Seeds};

/// Each bug that is found in a kernel is steered round to see whether another lies behind it, up to this many.
const MOST_BUGS_IN_A_KERNEL: usize = 4;

pub struct Triage<'a> {
    pub investigator: Investigator<'a>,
    pub known: &'a mut Known,
    pub reduce: bool,
}

/// A failure with its place in the campaign.
struct Incident {
    failing: Failing,
    config: Config,
    kernel: u64,
}

impl Triage<'_> {
    /// Returns a sighting for each bug in the kernel; `known` has absorbed them. After the compiler's deadline
    /// this still returns at least one, as far reduced as it got.
    pub fn examine(&mut self, failing: Failing, config: Config, kernel: u64) -> Result<Vec<Sighting>> {
        let mut sightings: Vec<Sighting> = Vec::new();
        let mut next = Some(failing);
        while let Some(failing) = next.take().filter(|_| sightings.len() < MOST_BUGS_IN_A_KERNEL) {
            let incident = Incident { failing, config, kernel };
            let (sighting, is_sole) = self.identify(&incident)?;
            if sightings.iter().any(|earlier| earlier.id == sighting.id) && !sighting.was_reduced {
                break;
            }
            self.known.absorb(&sighting);
            if !is_sole && self.reduce {
                next = unless_interrupted(self.behind(&sighting.id, &incident))?.flatten();
            }
            sightings.push(sighting);
        }
        Ok(sightings)
    }

    /// Also says whether the kernel is known to hold no other bug.
    fn identify(&mut self, incident: &Incident) -> Result<(Sighting, bool)> {
        let coarse = Signature::coarse(&incident.failing.defect, incident.config, None);
        let is_crash = incident.failing.defect.failure().is_some();
        let repeat = match is_crash {
            true => self.known.contains(&coarse.id).then(|| coarse.id.clone()),
            false => unless_interrupted(self.recognise(incident, coarse.rank))?.flatten(),
        };
        match repeat {
            Some(id) if !self.deserves_another_look(&id, incident) => {
                Ok((incident.sighting(id, coarse.rank), !is_crash))
            }
            repeat => {
                let llvm = self.investigator.judge.llvm();
                let mut dossier = Dossier::unreduced(llvm, incident.failing.clone(), incident.config);
                let mut steering = Steering::default();
                let finished = unless_interrupted(self.investigate(&mut dossier, &mut steering, repeat.as_deref()))?;
                let id = repeat.filter(|_| finished.is_none()).unwrap_or_else(|| dossier.signature.id.clone());
                let dossier = (!self.known.contains(&id)).then(|| Box::new(dossier));
                Ok((
                    Sighting { was_reduced: self.reduce, steering, dossier, ..incident.sighting(id, coarse.rank) },
                    false,
                ))
            }
        }
    }

    /// The known bug whose rules cure the failure.
    fn recognise(&mut self, incident: &Incident, rank: Rank) -> Result<Option<String>> {
        let case = &incident.failing.case;
        let mut suspects = self.known.suspects(rank, incident.config);
        // A bug that this kernel showed on another target is the likeliest, even if no rule has been found for it.
        let is_sibling = |bug: &Bug| bug.was_in(incident.kernel, incident.config.isel);
        if let Some((id, _)) =
            suspects.iter().find(|(_, bug)| is_sibling(bug) && !steering::matches(&bug.steering.rules, case))
        {
            return Ok(Some((*id).clone()));
        }
        let symptom = Some(incident.failing.defect.symptom());
        if let Some((id, _)) = suspects.iter().find(|(_, bug)| bug.steering.symptom == symptom) {
            return Ok(Some((*id).clone()));
        }
        suspects.retain(|(_, bug)| steering::matches(&bug.steering.rules, case));
        suspects.sort_by_key(|(_, bug)| !is_sibling(bug));
        let mut is_cured_by = |suspects: &[(&String, &Bug)]| {
            incident.is_cured_by(suspects.iter().flat_map(|(_, bug)| &bug.steering.rules), &mut self.investigator)
        };
        let Some((likeliest, _)) = suspects.first() else { return Ok(None) };
        if is_cured_by(&suspects[..1])? {
            return Ok(Some((*likeliest).clone()));
        }
        if suspects.len() == 1 || !is_cured_by(&suspects)? {
            return Ok(None);
        }
        // The bug is the one whose rules complete the cure.
        let (mut too_few, mut enough) = (1, suspects.len());
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            *if is_cured_by(&suspects[..middle])? { &mut enough } else { &mut too_few } = middle;
        }
        Ok(Some(suspects[enough - 1].0.clone()))
    }

    /// A rule that cures wrong code may have cured another bug by chance, so ever fewer repeats are reduced all the
    /// same. A crash is never mistaken, but one that no rule matches may teach another.
    fn deserves_another_look(&self, id: &str, incident: &Incident) -> bool {
        let Some(bug) = self.known.bug(id).filter(|_| self.reduce) else { return false };
        match incident.failing.defect.failure() {
            Some(failure) => {
                let is_matched = steering::matches(&bug.steering.rules, &incident.failing.case);
                let is_news = !is_matched && !bug.was_in(incident.kernel, incident.config.isel);
                is_news && !failure.kind.is_limit() && bug.reductions + 2 < bug.hits.max(1).ilog2()
            }
            None => bug.hits >= 16 && bug.hits.is_power_of_two() && bug.hits.ilog2().is_multiple_of(2),
        }
    }

    /// `audited` is the bug that the failure seems to be a repeat of.
    fn investigate(&mut self, dossier: &mut Dossier, learned: &mut Steering, audited: Option<&str>) -> Result<()> {
        if !self.reduce {
            self.try_starters(dossier, learned)?;
            if !self.known.contains(&dossier.signature.id) && self.investigator.confirm(dossier)? {
                learned.variant = dossier.config.variants.iter().last();
            }
            return Ok(());
        }
        let mut rules: Vec<Rule> = Vec::new();
        if dossier.failing.defect.failure().is_none() && audited.is_none() {
            let suspects = self.known.suspects(dossier.signature.rank, dossier.config);
            rules.extend(suspects.into_iter().flat_map(|(_, bug)| bug.steering.rules.iter().cloned()));
        }
        let releases = self.investigator.releases;
        // Most bugs of a build are in its release too, and a library reduces them far sooner than an llc.
        if let Some(library) = releases.stand_in(self.investigator.judge.llvm()) {
            let (mut copy, mut judge) = (dossier.clone(), Judge::new(&library));
            let mut stand_in = Investigator { judge: &mut judge, releases };
            if library.supports(copy.config).is_ok()
                && let Some(steering) = stand_in.study(&mut copy, &rules, true)?
                && self.investigator.record(&mut copy)?
            {
                (*dossier, *learned) = (copy, steering);
                blame_if_new(&mut stand_in, dossier, learned, self.known)?;
                dossier.blame.iter_mut().for_each(|blame| blame.stand_in = Some(library.description()));
                return Ok(());
            }
        }
        let Some(steering) = self.investigator.study(dossier, &rules, false)? else { return Ok(()) };
        *learned = steering;
        if !self.known.contains(&dossier.signature.id) && self.investigator.record(dossier)? {
            blame_if_new(&mut self.investigator, dossier, learned, self.known)?;
        }
        Ok(())
    }

    fn try_starters(&mut self, dossier: &mut Dossier, learned: &mut Steering) -> Result<()> {
        let incident = Incident { failing: dossier.failing.clone(), config: dossier.config, kernel: 0 };
        let kind = (dossier.config.isel, dossier.failing.defect.failure().is_some());
        for starter in starters().iter().filter(|starter| (starter.isel, starter.is_crash) == kind) {
            let signature = Signature::coarse(&dossier.failing.defect, dossier.config, Some(&starter.name));
            let was_tried = self.known.steering(&signature.id).is_some_and(|known| known.applies_to(dossier.config));
            if !was_tried && incident.is_cured_by(&starter.rules, &mut self.investigator)? {
                dossier.signature = signature;
                learned.rules.clone_from(&starter.rules);
                break;
            }
        }
        Ok(())
    }

    /// How the kernel fails once it is steered round this bug.
    fn behind(&mut self, id: &str, incident: &Incident) -> Result<Option<Failing>> {
        let rules = self.known.steering(id).map_or(&[][..], |steering| &steering.rules);
        Ok(match incident.rewritten(rules, &mut self.investigator)? {
            Some((case, Judgement::Defect(defect))) => Some(Failing { case, defect: *defect }),
            _ => None,
        })
    }
}

fn blame_if_new(
    investigator: &mut Investigator,
    dossier: &mut Dossier,
    learned: &mut Steering,
    known: &Known,
) -> Result<()> {
    if !known.contains(&dossier.signature.id) {
        investigator.blame(dossier)?;
        let trials = dossier.blame.iter().flat_map(|blame| &blame.configurations);
        learned.scopes.extend(trials.filter(|trial| trial.same).map(|trial| steering::Scope::from(trial.on)));
    }
    Ok(())
}

impl Incident {
    fn sighting(&self, id: String, rank: Rank) -> Sighting {
        let Incident { config, kernel, .. } = *self;
        Sighting { id, rank, config, kernel, was_reduced: false, steering: Steering::default(), dossier: None }
    }

    fn rewritten<'r>(
        &self,
        rules: impl IntoIterator<Item = &'r Rule>,
        investigator: &mut Investigator,
    ) -> Result<Option<(Case, Judgement)>> {
        let Some(case) = steering::apply(rules, &self.failing.case) else { return Ok(None) };
        let rigour = Rigour { seeds: Seeds::One, ..impatient(&self.failing.defect) };
        let judgement = investigator.judge.judge_edited([case.clone()], self.config, rigour)?.remove(0);
        Ok(Some((case, judgement)))
    }

    fn is_cured_by<'r>(
        &self,
        rules: impl IntoIterator<Item = &'r Rule>,
        investigator: &mut Investigator,
    ) -> Result<bool> {
        Ok(self.rewritten(rules, investigator)?.is_some_and(|(_, judgement)| judgement.is_rid_of(&self.failing.defect)))
    }
}

fn unless_interrupted<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(EnvironmentError::Interrupted) => Ok(None),
        result => result.map(Some),
    }
}
