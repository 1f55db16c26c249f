//! The rules of the superposition calculus.
//!
//! Bachmair and Ganzinger (1994), "Rewrite-based equational theorem proving with selection and
//! simplification". Superposition replaces all occurrences of a term in a clause at once.

use super::{
    Search,
    active::targets,
    bank::Id,
    clause::{Instance, Kind, Literal, Number, Place, Recipe, State},
    fingerprints::{Fingerprints, Relation},
    unify::Side,
};

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Revision => "simplification",
            Self::Resolution => "resolution",
            Self::Superposition => "superposition",
            Self::Factoring => "factoring",
            Self::EqualityResolution => "equality_resolution",
            Self::EqualityFactoring => "equality_factoring",
        }
    }
}

impl Search {
    fn literal(&self, place: Place) -> Literal {
        self.clauses[place.clause as usize].literals[place.literal as usize]
    }

    /// The inferences that a newly active clause may have with itself and the others.
    pub(super) fn inferences(&self, number: Number) -> Vec<Recipe> {
        let (literals, bank) = (&self.clauses[number as usize].literals, &self.bank);
        let mut recipes = Vec::new();
        let mut add = |kind, first: Place, second: Place, target| {
            if [first, second].iter().all(|own| self.states[own.clause as usize] == State::Active) {
                recipes.push(Recipe { kind, first, second, target });
            }
        };
        let partners =
            |index, term| Fingerprints::candidates(index, bank, term, Relation::Unifiable);
        for (index, literal) in literals.iter().enumerate().filter(|own| own.1.is_eligible) {
            if literal.is_equation() && !literal.positive {
                let [left, right] = [0, 1].map(|side| Place::new(number, index, side));
                add(Kind::EqualityResolution, left, right, literal.right);
            }
            for side in literal.greater_sides() {
                let (here, term) = (Place::new(number, index, side), literal.side(side));
                if !literal.is_equation() {
                    let opposite = &self.active.atoms[usize::from(!literal.positive)];
                    for (atom, there) in partners(opposite, term) {
                        add(Kind::Resolution, here, there, atom);
                    }
                } else if literal.positive {
                    for (target, there) in partners(&self.active.targets, term) {
                        add(Kind::Superposition, here, there, target);
                    }
                }
                for target in
                    if self.has_equality { targets(bank, literal, side) } else { Vec::new() }
                {
                    let sources = partners(&self.active.sources, target).into_iter();
                    for (_, there) in sources.filter(|own| own.1.clause != number) {
                        add(Kind::Superposition, there, here, target);
                    }
                }
                let kind =
                    if literal.is_equation() { Kind::EqualityFactoring } else { Kind::Factoring };
                for (at, other) in literals.iter().enumerate().filter(|own| own.0 != index) {
                    if literal.positive
                        && other.positive
                        && literal.is_equation() == other.is_equation()
                    {
                        for (side, sides) in other.readings().enumerate() {
                            add(kind, here, Place::new(number, at, side), sides[0]);
                        }
                    }
                }
            }
        }
        recipes
    }

    /// Unifies what a recipe names, and says whether that succeeds.
    pub(super) fn unify(&mut self, recipe: &Recipe) -> bool {
        let variables = |place: Place| self.clauses[place.clause as usize].variables;
        self.unifier.reset(variables(recipe.first).max(variables(recipe.second)));
        recipe.kind == Kind::Revision || {
            let term = self.literal(recipe.first).side(recipe.first.side.into());
            self.unifier.unify(&self.bank, (term, 0), (recipe.target, recipe.is_binary().into()))
        }
    }

    /// After [`Search::unify`], whether the ordering lets the inference go ahead.
    pub(super) fn is_allowed(&mut self, recipe: &Recipe) -> bool {
        let Recipe { kind, first, second, .. } = *recipe;
        let is_directed = matches!(kind, Kind::Superposition | Kind::EqualityFactoring);
        (!is_directed || self.stays_greater(first, 0))
            && (kind != Kind::Superposition || self.stays_greater(second, 1))
            && self.stays_maximal(first, 0)
            && (!recipe.is_binary() || self.stays_maximal(second, 1))
    }

    fn stays_greater(&mut self, place: Place, side: Side) -> bool {
        let literal = self.literal(place);
        literal.is_oriented || {
            let instance = self.unifier.apply_to_literal(&mut self.bank, &literal, side);
            let [own, other] = [place.side, 1 - place.side].map(|own| instance.side(own.into()));
            !self.is_too_large(&[instance])
                && own != other
                && !self.order.greater(&self.bank, other, own)
        }
    }

    fn stays_maximal(&mut self, place: Place, side: Side) -> bool {
        (0..self.clauses[place.clause as usize].literals.len() as u16).all(|literal| {
            let rival = self.literal(Place { literal, ..place });
            literal == place.literal || !rival.is_eligible || {
                let pair = [rival, self.literal(place)];
                let pair =
                    pair.map(|own| self.unifier.apply_to_literal(&mut self.bank, &own, side));
                !self.is_too_large(&pair)
                    && !self.order.literal_greater(&self.bank, &pair[0], &pair[1])
            }
        })
    }

    /// After [`Search::unify`], puts the conclusion in `literals`.
    pub(super) fn conclude(&mut self, recipe: &Recipe, literals: &mut Vec<Literal>) {
        let Recipe { kind, first, second, target } = *recipe;
        let Self { bank, unifier, clauses, .. } = self;
        let [from, into] = [first, second].map(|own| &clauses[own.clause as usize].literals);
        let other_side = |own: &[Literal], place: Place| {
            own[place.literal as usize].side(1 - place.side as usize)
        };
        literals.clear();
        let mut keep_all_but = |own: &[Literal], left_out: Option<u16>, side| {
            let kept = own.iter().zip(0..).filter(|own| Some(own.1) != left_out);
            literals.extend(kept.map(|own| unifier.apply_to_literal(bank, own.0, side)));
        };
        keep_all_but(from, (kind != Kind::Revision).then_some(first.literal), 0);
        match kind {
            Kind::Resolution => keep_all_but(into, Some(second.literal), 1),
            Kind::Superposition => {
                let change = [target, unifier.apply(bank, other_side(from, first), 0)];
                for own in into {
                    let sides = [own.left, own.right];
                    let [left, right] =
                        sides.map(|term| unifier.apply_replacing(bank, term, 1, change));
                    literals.push(Literal::new(own.positive, left, right));
                }
            }
            Kind::EqualityFactoring => {
                let sides = Literal::new(false, other_side(from, first), other_side(into, second));
                literals.push(unifier.apply_to_literal(bank, &sides, 0));
            }
            Kind::Revision | Kind::Factoring | Kind::EqualityResolution => {}
        }
    }

    /// After [`Search::conclude`], the instances of the premises.
    pub(super) fn premises(&mut self, recipe: &Recipe) -> Vec<Instance> {
        let parents = [recipe.first.clause, recipe.second.clause].into_iter().enumerate();
        let instance = |(side, clause): (Side, Number)| {
            let variables = (0..self.clauses[clause as usize].variables).map(Id::variable);
            let images = variables.map(|own| self.unifier.apply(&mut self.bank, own, side));
            Instance { clause, images: images.collect() }
        };
        parents.take(1 + usize::from(recipe.is_binary())).map(instance).collect()
    }
}
