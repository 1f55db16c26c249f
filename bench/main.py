"""Measures gumption beside its rivals and prints Markdown tables. Start it with `bench/run`."""

import argparse
from importlib import import_module
from pathlib import Path

SOLVERS = {
    "solving": ("CP-SAT, and Gecode with MiniZinc", "jobshop/, cnf/, colouring/ and flatzinc/"),
    "proving": ("the eprover command", "TPTP problems"),
    "matching": ("NetworkX, igraph and rustworkx", "HPRD.graph.gz and queries/"),
    "planning": ("Fast Downward", "a folder for each PDDL domain"),
    "routes": ("the pathfinding crate", "grids/"),
    "games": ("OpenSpiel", "connect4/"),
    "optimising": ("pycma and pymoo", "tsp/"),
    "automl": ("AutoGluon and FLAML", "NAME.csv files"),
    "formulas": ("Operon", "feynman.csv and strogatz/"),
}
SIMULATIONS = {
    "races": "boosting's time to a loss, prediction, memory and threads",
    "agents": "reinforcement learning against Python on Gymnasium",
    "neuroevolution": "NEAT against neat-python",
    "crowds": "flocks, bargaining and contract nets",
    "self_play": "backgammon and Connect Four learned from nothing",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median time")
    jobs = parser.add_subparsers(dest="job", required=True)
    jobs.add_parser("boosting", help="fit and prediction time against LightGBM")
    jobs.add_parser("reading", help="CSV speed against pandas; needs GNU time")
    jobs.add_parser("estimators", help="the Python estimators against scikit-learn and intelex")
    jobs.add_parser("cluster", help="Dask's overhead, and the cost of bagging over partitions")
    jobs.add_parser("serving", help="requests a second against FastAPI and LightGBM; needs wrk")
    jobs.add_parser("shap", help="TreeSHAP against LightGBM").set_defaults(data=None, names=[])
    rules = jobs.add_parser("rules", help="rule lists against wittgenstein")
    additive = jobs.add_parser("additive", help="the additive model against interpret")
    real = jobs.add_parser("tables", help="test loss against LightGBM and CatBoost")
    mlp = jobs.add_parser("mlp", help="whole fits of MLPs against scikit-learn")
    realmlp = jobs.add_parser("realmlp", help="the tabular network against pytabkit")
    steps = jobs.add_parser("steps", help="a network's training step against PyTorch")
    steps.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    synthetic = jobs.add_parser("synthetic", help="how well a GAN's rows stand in for real ones")
    text = jobs.add_parser("text", help="TF-IDF and text classifiers against scikit-learn")
    text.add_argument("data", type=Path, help="the four corpora of docs/benchmarks.md")
    text.add_argument("names", nargs="*", help="corpora, and parts such as pipelines or chats")
    diagnosis = jobs.add_parser("diagnosis", help="against pyAgrum, and the fuzzylite command")
    diagnosis.add_argument("data", type=Path, help="the folder that holds networks/ and fuzzy/")
    diagnosis.add_argument("names", nargs="*", help="answers, queries, structure, gaps or fuzzy")
    logic = jobs.add_parser("logic", help="Prolog against the swipl and gplc commands")
    logic.add_argument("data", type=Path, nargs="?", help="a folder with mutagenesis/")
    jobs.add_parser("datalog", help="against ascent, and the gringo and swipl commands")
    for name, (rivals, folder) in SOLVERS.items():
        job = jobs.add_parser(name, help=f"against {rivals}")
        job.add_argument("data", type=Path, help=f"a folder with index.tsv, and {folder}")
        job.add_argument("names", nargs="*", help="the parts to run (default: all)")
    for name, about in SIMULATIONS.items():
        job = jobs.add_parser(name, help=about)
        job.add_argument("names", nargs="*", help="the parts to run (default: all)")
    labels = jobs.add_parser("labels", help="the cost of wrong labels, and of updating")
    unlabelled = jobs.add_parser("unlabelled", help="clusters and anomalies against scikit-learn")
    unlabelled.add_argument("data", type=Path, help="NAME.csv files and index.tsv: name, target")
    sequences = jobs.add_parser("sequences", help="HMMs against hmmlearn, and the monitor")
    sequences.add_argument("data", type=Path, help="a folder with bearing/ and pos/")
    for job in (rules, additive, real, mlp, realmlp, synthetic, labels):
        job.add_argument("data", type=Path, help="NAME.csv files and index.tsv: name, task, target")
        job.add_argument("names", nargs="*", help="the tables to run (default: all)")
    real.add_argument("--time", type=float, default=20, help="gumption's budget in seconds")
    real.add_argument("--splits", type=int, default=5, help="splits of a table under 5,000 rows")
    real.add_argument("--once", action="append", default=[], help="a small table to split once")
    args = parser.parse_args()

    if args.job in ("rules", "additive", "shap"):
        import_module("readable").main(args.job, args.data, args.names, args.threads, args.repeats)
    elif args.job in ("mlp", "realmlp"):
        import_module("networks").main(args.job, args.data, args.names, args.threads, args.repeats)
    elif args.job in ("synthetic", "text", "labels", "diagnosis", *SOLVERS):
        import_module(args.job).main(args.data, args.names, args.threads, args.repeats)
    elif args.job in ("unlabelled", "sequences", "logic"):
        import_module(args.job).main(args.data, args.threads, args.repeats)
    elif args.job in SIMULATIONS:
        import_module(args.job).main(args.names, args.threads, args.repeats)
    elif args.job == "steps":
        import_module("steps").main(args.threads, args.repeats, args.device)
    elif args.job == "tables":
        chosen = args.data, args.names, args.time, args.threads, args.splits, args.once
        import_module("tables").main(*chosen)
    else:
        import_module(args.job).main(args.threads, args.repeats)


if __name__ == "__main__":
    main()
