//! Three classic problems of control, with Gymnasium's constants.
//!
//! The cart-pole of Barto, Sutton and Anderson (1983), the mountain car of Moore (1990), and the
//! acrobot of Sutton (1996). Each step gives a reward, and whether the task is over.

use std::{
    array,
    f64::consts::{PI, TAU},
};

use gumption_core::random::{Generator, Rng};

use crate::{Extent, Spec};

const GRAVITY: f64 = 9.8;
const TRACK: f64 = 2.4;
const LEAN: f64 = 12.0 * TAU / 360.0;
const VALLEY: [f64; 2] = [-1.2, 0.6];
const TOP_SPEED: f64 = 0.07;
const TOP_SPINS: [f64; 2] = [4.0 * PI, 9.0 * PI];

pub fn near_zero(reach: f64, rng: &mut Generator) -> [f64; 4] {
    array::from_fn(|_| rng.random_range(-reach..reach))
}

pub fn cart_pole_spec() -> Spec {
    let axes = [
        ("position", Extent::within(2.0 * TRACK)),
        ("velocity", Extent::UNBOUNDED),
        ("angle", Extent::within(2.0 * LEAN)),
        ("spin", Extent::UNBOUNDED),
    ];
    Spec { target: Some(475.0), ..Spec::new("cart-pole", &axes, &["left", "right"], 500) }
}

#[inline]
pub fn cart_pole(state: &mut [f64; 4], push: f64) -> (f64, bool) {
    const TICK: f64 = 0.02;
    const HALF_POLE: f64 = 0.5;
    /// The pole's share of the mass, which is 1.1 kg in all.
    const SHARE: f64 = 0.1 / 1.1;
    let [_, velocity, angle, spin] = *state;
    let (sin, cos) = angle.sin_cos();
    let free = push * (10.0 / 1.1) + SHARE * HALF_POLE * spin * spin * sin;
    let turning = (GRAVITY * sin - cos * free) / (HALF_POLE * (4.0 / 3.0 - SHARE * cos * cos));
    let rates = [velocity, free - SHARE * HALF_POLE * turning * cos, spin, turning];
    *state = moved(*state, rates, TICK);
    (1.0, state[0].abs() > TRACK || state[2].abs() > LEAN)
}

pub fn mountain_car_spec() -> Spec {
    let axes = [
        ("position", Extent::Range(VALLEY[0] as f32, VALLEY[1] as f32)),
        ("velocity", Extent::within(TOP_SPEED)),
    ];
    let spec = Spec::new("mountain-car", &axes, &["left", "coast", "right"], 200);
    Spec { target: Some(-110.0), ..spec }
}

#[inline]
pub fn mountain_car([position, velocity]: &mut [f64; 2], push: f64) -> (f64, bool) {
    *velocity += 0.001 * push - 0.0025 * (3.0 * *position).cos();
    *velocity = velocity.clamp(-TOP_SPEED, TOP_SPEED);
    *position = (*position + *velocity).clamp(VALLEY[0], VALLEY[1]);
    if *position == VALLEY[0] {
        *velocity = velocity.max(0.0);
    }
    (-1.0, *position >= 0.5 && *velocity >= 0.0)
}

pub fn acrobot_spec() -> Spec {
    let unit = Extent::within(1.0);
    let axes = [
        ("cos shoulder", unit),
        ("sin shoulder", unit),
        ("cos elbow", unit),
        ("sin elbow", unit),
        ("shoulder spin", Extent::within(TOP_SPINS[0])),
        ("elbow spin", Extent::within(TOP_SPINS[1])),
    ];
    Spec { target: Some(-100.0), ..Spec::new("acrobot", &axes, &["back", "rest", "forth"], 500) }
}

/// One step of fourth-order Runge-Kutta.
#[inline]
pub fn acrobot(state: &mut [f64; 4], torque: f64) -> (f64, bool) {
    const TICK: f64 = 0.2;
    let a = acrobot_rates(*state, torque);
    let b = acrobot_rates(moved(*state, a, TICK / 2.0), torque);
    let c = acrobot_rates(moved(*state, b, TICK / 2.0), torque);
    let d = acrobot_rates(moved(*state, c, TICK), torque);
    let rates = array::from_fn(|at| a[at] + 2.0 * (b[at] + c[at]) + d[at]);
    *state = moved(*state, rates, TICK / 6.0);
    for (joint, most) in TOP_SPINS.into_iter().enumerate() {
        if state[joint].abs() > PI {
            state[joint] -= TAU * (state[joint] / TAU).round();
        }
        state[2 + joint] = state[2 + joint].clamp(-most, most);
    }
    let is_high = -state[0].cos() - (state[0] + state[1]).cos() > 1.0;
    (if is_high { 0.0 } else { -1.0 }, is_high)
}

/// The equations of motion for links of unit mass, length and inertia.
#[inline]
fn acrobot_rates([shoulder, elbow, upper, lower]: [f64; 4], torque: f64) -> [f64; 4] {
    let ((sin_shoulder, cos_shoulder), (sin, cos)) = (shoulder.sin_cos(), elbow.sin_cos());
    let (per_inertia, coupling) = (1.0 / (3.5 + cos), 1.25 + 0.5 * cos);
    let on_elbow = 0.5 * GRAVITY * (sin_shoulder * cos + cos_shoulder * sin);
    let on_shoulder = 1.5 * GRAVITY * sin_shoulder + on_elbow - sin * lower * (0.5 * lower + upper);
    let share = coupling * per_inertia;
    let at_elbow = (torque + share * on_shoulder - 0.5 * upper * upper * sin - on_elbow)
        / (1.25 - coupling * share);
    [upper, lower, -(coupling * at_elbow + on_shoulder) * per_inertia, at_elbow]
}

#[inline]
fn moved(state: [f64; 4], rates: [f64; 4], time: f64) -> [f64; 4] {
    array::from_fn(|at| state[at] + time * rates[at])
}
