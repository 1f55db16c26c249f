//! The tests that every game must pass, made on random games.

use gumption_core::{Error, Result, Run};

use crate::{
    Game, Hidden, Learnable, Move, Perfect, Turn, game::LONGEST_GAME, legal_moves, random_move,
};

type Map<K, V> = foldhash::HashMap<K, V>;
/// What is wrong, if anything.
type Verdict = std::result::Result<(), &'static str>;

/// So many positions are remembered, to compare later ones with.
const REMEMBERED: usize = 200_000;

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

/// Plays so many random games, and fails with the moves that lead to the first fault in the rules.
pub fn rules<G: Game>(game: &G, games: u64, run: &Run) -> Result<()> {
    each_position(game, games, run, &mut |_, _| Ok(()))
}

/// As [`rules`], and checks the keys, guesses, stakes and playouts.
pub fn perfect<G: Perfect>(game: &G, games: u64, run: &Run) -> Result<()> {
    let (stakes, mut seen, mut rng) = (game.stakes(), Map::default(), run.rng(u64::MAX));
    each_position(game, games, run, &mut |game, past| {
        require(stakes > 0.0 && game.stakes() == stakes, "the stakes are not one positive number")?;
        if past.is_empty() || matches!(game.turn(), Turn::Over(_)) {
            let payoff = game.clone().playout(&mut rng, &mut Vec::new());
            require(payoff.abs() <= stakes, "a payoff is beyond the stakes")?;
            let is_kept = past.is_empty() || game.turn() == Turn::Over(payoff);
            return require(is_kept, "a playout changes the result of a finished game");
        }
        require(game.guess().abs() <= stakes, "the guess is beyond the stakes")?;
        let facts = (game.turn(), legal_moves(game), game.guess());
        require(agrees(&mut seen, game.key(), facts), "a different position has the same key")
    })
}

/// As [`perfect`], and checks the features, the mirror images and the codes of moves.
pub fn learnable<G: Learnable>(game: &G, games: u64, run: &Run) -> Result<()> {
    let (mut width, mut rng) = (None, run.rng(u64::MAX));
    perfect(game, games, run)?;
    each_position(game, games, run, &mut |game, _| {
        let (Turn::Player(_), mut features) = (game.turn(), Vec::new()) else { return Ok(()) };
        game.features(&mut features);
        require(
            *width.get_or_insert(features.len()) == features.len(),
            "the features vary in number",
        )?;
        require(features.iter().all(|own| own.is_finite()), "a feature is not finite")?;
        let mut moves = legal_moves(game);
        if let Some(image) = game.image(&mut moves, &mut rng) {
            let legal = legal_moves(&image);
            let is_alike =
                moves.len() == legal.len() && legal.iter().all(|own| moves.contains(own));
            require(is_alike, "a mirror image has other moves")?;
        }
        let is_coded = |&own: &Move| game.move_codes() == 0 || (own as usize) < game.move_codes();
        require(legal_moves(game).iter().all(is_coded), "a move is beyond the move codes")
    })
}

/// As [`rules`], and checks that a view settles the moves and that no player forgets.
pub fn hidden<G: Hidden>(game: &G, games: u64, run: &Run) -> Result<()> {
    let (mut choices, mut ways) = (Map::default(), Map::default());
    each_position(game, games, run, &mut |game, past| {
        let Turn::Player(player) = game.turn() else { return Ok(()) };
        let (key, names) = ((player, game.view(player)), names(game));
        require(agrees(&mut choices, key.clone(), names), "one view has different moves")?;
        let last = past.iter().rfind(|own| own.0.turn() == game.turn());
        let way = last.map(|(before, choice)| (before.view(player), before.name_of(*choice)));
        require(agrees(&mut ways, key, way), "the view forgets what the player saw or did")
    })
}

fn agrees<K: std::hash::Hash + Eq, V: PartialEq>(seen: &mut Map<K, V>, key: K, value: V) -> bool {
    let known = seen.get(&key).map(|known| *known == value);
    if known.is_none() && seen.len() < REMEMBERED {
        seen.insert(key, value);
    }
    known.unwrap_or(true)
}

fn names(game: &impl Game) -> Vec<String> {
    legal_moves(game).into_iter().map(|own| game.name_of(own)).collect()
}

/// Each position that came before, and the move made in it.
type Past<G> = [(G, Move)];

fn each_position<G: Game>(
    start: &G,
    games: u64,
    run: &Run,
    test: &mut dyn FnMut(&G, &Past<G>) -> Verdict,
) -> Result<()> {
    for number in 0..games {
        let (mut game, mut past, mut rng) = (start.clone(), Vec::new(), run.rng(number));
        loop {
            run.check()?;
            let verdict = require(past.len() < LONGEST_GAME, "the game does not end")
                .and_then(|()| basics(&game))
                .and_then(|()| test(&game, &past));
            verdict.map_err(|fault| placed(fault, &past))?;
            if let Turn::Over(_) = game.turn() {
                break;
            }
            let (choice, picture) = (random_move(&game, &mut rng, &mut vec![]), game.picture());
            let (mut next, mut twin) = (game.clone(), game.clone());
            next.play(choice);
            let is_apart = game.picture() == picture;
            require(is_apart, "a move changes the position that it was made from")
                .map_err(|fault| placed(fault, &past))?;
            twin.play(choice);
            past.push((std::mem::replace(&mut game, next), choice));
            let is_steady = twin.turn() == game.turn() && names(&twin) == names(&game);
            require(is_steady, "the same move has different results; leave luck to chance")
                .map_err(|fault| placed(fault, &past))?;
        }
    }
    Ok(())
}

fn basics(game: &impl Game) -> Verdict {
    match game.turn() {
        Turn::Over(payoff) => return require(payoff.is_finite(), "the payoff is not finite"),
        Turn::Player(player) => require(player < 2, "the players must be 0 and 1")?,
        Turn::Chance => {
            let is_likely = |own| game.weight(own) > 0.0 && game.weight(own).is_finite();
            require(legal_moves(game).into_iter().all(is_likely), "a weight is not positive")?;
        }
    }
    let (moves, mut names, mut longer) = (legal_moves(game), names(game), vec![0]);
    require(!moves.is_empty(), "the game is not over, and there is no move")?;
    game.moves(&mut longer);
    require(longer.get(1..) == Some(&moves), "the moves are not added to the list the same way")?;
    names.sort();
    require(names.windows(2).all(|pair| pair[0] != pair[1]), "two moves have one name")
}

fn placed<G: Game>(fault: &str, past: &Past<G>) -> Error {
    const SHOWN: usize = 100;
    let names = Vec::from_iter(past.iter().take(SHOWN).map(|own| own.0.name_of(own.1)));
    Error::Input(match past.len() {
        0 => format!("at the start, {fault}"),
        1..=SHOWN => format!("after {}: {fault}", names.join(", ")),
        count => format!("after {count} moves: {fault}"),
    })
}
