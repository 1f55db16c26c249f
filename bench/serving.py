"""`gumption serve` against a LightGBM model behind FastAPI, under wrk on 127.0.0.1."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from statistics import median

import lightgbm
import pandas as pd
from common import generated, print_table

import gumption

# As an expert would write it: no validation model, no thread hop, and the fastest JSON library.
RIVAL = """
import lightgbm, numpy, orjson
from fastapi import FastAPI, Request, Response

app, booster = FastAPI(), lightgbm.Booster(model_file="model.txt")
columns = booster.feature_name()

@app.post("/predict")
async def predict(request: Request):
    body = orjson.loads(await request.body())
    rows = body if isinstance(body, list) else [body]
    x = numpy.array([[row[name] for name in columns] for row in rows], float)
    answers = [
        {"prediction": str(int(p > 0.5)), "probabilities": {"0": 1 - p, "1": p}}
        for p in booster.predict(x, num_threads=1).tolist()
    ]
    content = orjson.dumps(answers if isinstance(body, list) else answers[0])
    return Response(content, media_type="application/json")
"""
SECONDS, CONNECTIONS = 4, 32


def requests_a_second(line: list[str], folder: Path, bodies: list[str], runs: int) -> list[float]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, rates = f"http://127.0.0.1:{port}/predict", []
    line = [sys.executable, "-m", *line, "--host", "127.0.0.1", "--port", str(port)]
    alone = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    server = subprocess.Popen(line, cwd=folder, env=alone, stdout=subprocess.DEVNULL)
    try:
        # Long enough for every worker to have loaded its model.
        time.sleep(6)
        for body in bodies:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.open(url, body.encode()).close()
            (folder / "post.lua").write_text(f'wrk.method = "POST"\nwrk.body = [==[{body}]==]')
            load = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "-s", "post.lua", url]
            outputs = [subprocess.check_output(load, cwd=folder, text=True) for _ in range(runs)]
            if any("Non-2xx" in own or "Socket errors" in own for own in outputs):
                raise RuntimeError(f"some requests failed:\n{outputs}")
            found = re.findall(r"Requests/sec:\s*(\S+)", "".join(outputs))
            rates.append(median(map(float, found)))
    finally:
        server.terminate()
        server.wait()
    return rates


def main(threads: int, repeats: int) -> None:
    cells, y = generated(5_000)
    x = pd.DataFrame(cells.round(4)).add_prefix("x")
    bodies = [json.dumps(x.iloc[0].to_dict()), json.dumps(x[:100].to_dict("records"))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        gumption.HistGradientBoostingClassifier().fit(x, y).save(folder / "model.gum")
        lightgbm.LGBMClassifier(verbose=-1).fit(x, y).booster_.save_model(folder / "model.txt")
        (folder / "rival.py").write_text(RIVAL)
        own = ["gumption", "serve", "model.gum", "--threads", str(threads)]
        ours = requests_a_second(own, folder, bodies, repeats)
        rival = ["uvicorn", "rival:app", "--workers", str(threads), "--log-level", "error"]
        rival += ["--no-access-log", "--loop", "uvloop", "--http", "httptools"]
        theirs = requests_a_second(rival, folder, bodies, repeats)
    lines = zip([1, 100], ours, theirs, strict=True)
    print_table(
        ["Rows a request", "Requests a second", "Rival's", "Faster"],
        ([rows, f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.1f}×"] for rows, a, b in lines),
    )
