//! `gumption._native`: it turns Python's values into calls of the `gumption` crate, and back.
//!
//! `python/gumption/_native.pyi` describes it from the other side.
#![cfg(feature = "extension")]

mod agent;
mod arrow;
mod bayes;
mod chat;
mod cluster;
mod concept;
mod constraint;
mod explain;
mod facts;
mod fit;
mod formula;
mod frame;
mod fuzzy;
mod games;
mod generative;
mod graph;
mod hmm;
mod input;
mod logic;
mod media;
mod model;
mod monitor;
mod negotiate;
mod network;
mod neuro;
mod no_labels;
mod optimize;
mod paths;
mod plan;
mod points;
mod prove;
mod route;
mod search;
mod ship;
mod signal;
mod solve;
mod swarm;
mod text;
mod tours;
mod update;
mod work;

/// The system's allocator returns large blocks at once, and touching fresh memory can cost more
/// than a whole fit.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        agent::{
            AgentEnvironment, AgentPolicy, agent_check, agent_compare, agent_devalue,
            agent_predict, agent_train,
        },
        bayes::{BayesFilter, BayesFinding, BayesNetwork},
        chat::Chat,
        cluster::{Workload, agree_on_encoder, agree_on_schema, bag, part_encoder, part_schema},
        concept::VersionSpace,
        constraint::ConstraintModel,
        explain::{Evidence, Page, Sample, contributions, explain, explain_row, readout, trees},
        fit::fit_single,
        formula::{FoundFormula, ProgramEvolution},
        frame::Frame,
        fuzzy::FuzzyController,
        games::{GamePolicy, GamePosition, GameRequest, connect4_scores, solve_matrix},
        generative::{NetModel, load},
        graph::Graph,
        hmm::{Hmm, read_tagged, symbol_codes},
        logic::{Datalog, Prolog, abduce, analogy, compile_rules, induce, nars, read_rules},
        media::MediaModel,
        model::Model,
        monitor::{Monitor, Stream},
        negotiate::Negotiation,
        network::Network,
        neuro::{EvolvedNetwork, NeuroPopulation},
        no_labels::UnlabelledModel,
        optimize::{Study, StudySummary, hypervolume, rank_studies},
        paths::{find_path, slide},
        plan::{find_plan, validate_plan},
        points::{Cloud, Forest, cut_tree, linkage, mixture_sample},
        prove::prove,
        route::RouteMap,
        search::Search,
        ship::{calibrated, export, reach, serve},
        signal::{analyse, canny, read_picture, read_recording, sobel},
        solve::solve,
        swarm::{Swarm, SwarmOuting},
        text::{Counts, Vocabulary, read_texts},
        tours::TourAtlas,
        update::{Lock, updated},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python, words: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| gumption_cli::run(words))
    }
}
