"""The same networks here and in PyTorch. Run this file, with PyTorch, to record its answers."""

from pathlib import Path

import numpy as np

from gumption import nn

FIXTURES = Path(__file__).with_name("fixtures")
BATCH = 6
STEPS = 5

# Each case has an input shape, a loss, our layers, and a function from `torch.nn` to PyTorch's.
ACTIVATIONS = ["Sigmoid", "Tanh", "ReLU", "SELU", "GELU", "SiLU", "Mish"]
CASES = {
    name: (
        (5,),
        "squared",
        [nn.Dense(9), getattr(nn, name)(), nn.Dense(3)],
        lambda t, name=name: [t.Linear(5, 9), getattr(t, name)(), t.Linear(9, 3)],
    )
    for name in ACTIVATIONS
}
CASES |= {
    f"{name}{' sequences' * every}": (
        (7, 3),
        "cross_entropy",
        [getattr(nn, name)(5, sequences=every), nn.Dense(4)],
        lambda t, name=name, every=every: [
            states(getattr(t, name), every)(3, 5, batch_first=True),
            t.Linear(5, 4),
        ],
    )
    for name in ("RNN", "GRU", "LSTM")
    for every in (False, True)
}
CASES |= {
    "norms": (
        (5,),
        "logistic",
        [
            nn.Dense(6, weight_norm=True),
            nn.LayerNorm(),
            nn.LeakyReLU(),
            nn.Dense(6, bias=False),
            nn.BatchNorm(),
        ],
        lambda t: [
            t.utils.parametrizations.weight_norm(t.Linear(5, 6)),
            t.LayerNorm(6),
            t.LeakyReLU(0.2),
            t.Linear(6, 6, bias=False),
            t.BatchNorm1d(6),
        ],
    ),
    "pictures": (
        (9, 8, 2),
        "cross_entropy",
        [
            nn.Conv(4, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool(2),
            nn.Upsample(2),
            nn.Conv(3, 3, stride=2, bias=False),
            nn.BatchNorm(),
            nn.AveragePool(2, 1),
            nn.ChannelsFirst(),
            nn.Flatten(),
            nn.Dense(4),
        ],
        lambda t: [
            t.Conv2d(2, 4, 3, padding=1),
            t.ReLU(),
            t.MaxPool2d(2),
            t.Upsample(scale_factor=2),
            t.Conv2d(4, 3, 3, stride=2, bias=False),
            t.BatchNorm2d(3),
            t.AvgPool2d(2, 1),
            t.Identity(),
            t.Flatten(),
            t.Linear(12, 4),
        ],
    ),
    "signals": (
        (12, 2),
        "absolute",
        [
            nn.Conv(4, 5, padding=2, weight_norm=True),
            nn.Residual([nn.Tanh(), nn.Conv(4, 3, padding=1)]),
            nn.MaxPool(3, 2),
            nn.GlobalAverage(),
            nn.Flatten(),
            nn.Dense(2),
        ],
        lambda t: [
            t.utils.parametrizations.weight_norm(t.Conv1d(2, 4, 5, padding=2)),
            residual(t)(t.Tanh(), t.Conv1d(4, 4, 3, padding=1)),
            t.MaxPool1d(3, 2),
            t.AdaptiveAvgPool1d(1),
            t.Flatten(),
            t.Linear(4, 2),
        ],
    ),
    "codes": (
        (3,),
        "squared",
        [nn.Embedding(7, 4), nn.Flatten(), nn.Dense(3), nn.Softmax()],
        lambda t: [t.Embedding(7, 4), t.Flatten(), t.Linear(12, 3), t.Softmax(1)],
    ),
}
OPTIMISERS = {
    "AdamW": (nn.AdamW(0.01, weight_decay=0.1), {"lr": 0.01}),
    "SGD": (
        nn.SGD(0.05, nesterov=True, weight_decay=0.1),
        {"lr": 0.05, "momentum": 0.9, "nesterov": True},
    ),
}
CLIP = 0.5


def states(kind, every):
    class States(kind):
        def forward(self, x):
            found = super().forward(x)[0]
            return found if every else found[:, -1]

    return States


def residual(t):
    class Residual(t.Sequential):
        def forward(self, x):
            return x + super().forward(x)

    return Residual


def record():
    import safetensors.torch
    import torch
    from torch.nn import functional

    losses = {
        "squared": functional.mse_loss,
        "absolute": functional.l1_loss,
        "logistic": functional.binary_cross_entropy_with_logits,
        "cross_entropy": lambda y, truth: functional.cross_entropy(y.movedim(-1, 1), truth),
    }
    torch.manual_seed(0)
    found = {}
    for name, (shape, loss, _, layers) in CASES.items():
        model = torch.nn.Sequential(*layers(torch.nn))
        for weight in model.parameters():
            weight.data += 0.1 * torch.randn_like(weight)
        first = {key: own.clone() for key, own in model.state_dict().items()}
        x = (
            torch.randint(7, (BATCH, *shape))
            if name == "codes"
            else torch.randn(BATCH, *shape).requires_grad_()
        )

        def forward(model=model, x=x, name=name):
            return model(x.movedim(-1, 1) if name in ("pictures", "signals") else x)

        y = forward()
        truth = (
            torch.randint(y.shape[-1], y.shape[:-1])
            if loss == "cross_entropy"
            else torch.rand_like(y)
        )
        losses[loss](y, truth).backward()
        own = {"x": x, "y": truth, "outputs": y} | (
            {"inputs": x.grad.clone()} if x.requires_grad else {}
        )
        own |= {f"weights/{key}": weight for key, weight in first.items()}
        own |= {f"gradients/{key}": weight.grad.clone() for key, weight in model.named_parameters()}
        for kind, (_, settings) in OPTIMISERS.items():
            model.load_state_dict(first)
            model.train()
            decays = {
                key: weight.ndim > 1 and "original0" not in key
                for key, weight in model.named_parameters()
            }
            groups = [
                {"params": [weight], "weight_decay": 0.1 * decays[key]}
                for key, weight in model.named_parameters()
            ]
            optimiser = getattr(torch.optim, kind)(groups, **settings)
            for _ in range(STEPS):
                optimiser.zero_grad()
                losses[loss](forward(), truth).backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP)
                optimiser.step()
            model.eval()
            own[kind] = forward()
        found |= {f"{name}/{key}": cells.detach().numpy() for key, cells in own.items()}
        if name == "pictures":
            safetensors.torch.save_file(first, FIXTURES / "pictures.safetensors")
    np.savez_compressed(FIXTURES / "torch.npz", **found)


if __name__ == "__main__":
    record()
