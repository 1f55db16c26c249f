"""A week of shifts for four nurses, and why one more request cannot be met."""

from gumption import constraint as cp

NURSES = ["Ada", "Ben", "Cleo", "Dev"]
DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
OFF, DAY, NIGHT = range(3)

model = cp.Model()
shifts = {nurse: model.int_vars(len(DAYS), OFF, NIGHT, name=nurse) for nurse in NURSES}

for at, day in enumerate(DAYS):
    today = [week[at] for week in shifts.values()]
    model.require(cp.sum(shift == DAY for shift in today) >= 1, name=f"{day} has day cover")
    model.require(cp.sum(shift == NIGHT for shift in today) == 1, name=f"{day} has night cover")

for nurse, week in shifts.items():
    model.require(cp.sum(shift != OFF for shift in week) <= 4, name=f"{nurse} works four days")
    for at in range(len(DAYS) - 1):
        rested = (week[at] == NIGHT).implies(week[at + 1] != DAY)
        model.require(rested, name=f"{nurse} rests after {DAYS[at]} night")

model.require(shifts["Ada"][5] == OFF, name="Ada is off on Sat")
model.require(shifts["Ben"][5] == OFF, name="Ben is off on Sat")
model.minimise(cp.maximum(cp.sum(shift == NIGHT for shift in week) for week in shifts.values()))

outcome = model.solve(time_limit=10, n_jobs=1)
print(f"{outcome.status}: at most {outcome.objective} nights each")
for nurse, week in outcome[shifts].items():
    print(f"{nurse:5}", *("-DN"[shift] for shift in week))

model.require(shifts["Cleo"][5] == OFF, name="Cleo is off on Sat")
print(model.solve(time_limit=10, n_jobs=1))
