//! The likeliest distribution of results under a hypothesis.

use super::counts::Distribution;

/// Part of the definition of the normalized LLR: at wide bounds, more rounds would change it.
const ROUNDS: usize = 10;

/// The distribution likeliest to have given `observed`, among those with this mean score.
pub(super) fn with_mean(observed: &Distribution, mean: f64) -> Distribution {
    tilt(observed, |score| score - mean)
}

/// The same, among those whose mean lies `t` standard deviations above an even score.
pub(super) fn with_t_value(observed: &Distribution, t: f64) -> Distribution {
    let mut fit = Distribution::uniform(observed.cells);
    for _ in 0..ROUNDS {
        let (mean, variance) = (fit.mean(), fit.moment(2));
        let next = tilt(observed, |score| {
            score - 0.5 - t * (variance + (score - mean).powi(2)) / (2.0 * variance.sqrt())
        });
        let settled = (0..fit.cells).all(|i| (next.shares[i] - fit.shares[i]).abs() < 1e-9);
        fit = next;
        if settled {
            break;
        }
    }
    fit
}

/// The likeliest distribution under which `constraint` averages zero: qᵢ = pᵢ/(1 + xfᵢ), where x
/// solves Σpᵢfᵢ/(1 + xfᵢ) = 0.
fn tilt(observed: &Distribution, constraint: impl Fn(f64) -> f64) -> Distribution {
    let (mut f, mut least, mut most) = ([0.0; 5], 0f64, 0f64);
    for (cell, value) in f.iter_mut().enumerate().take(observed.cells) {
        *value = constraint(observed.score(cell));
        (least, most) = (least.min(*value), most.max(*value));
    }
    if least == 0.0 || most == 0.0 {
        return *observed;
    }

    // The sum falls steadily between two poles. Newton's method takes three or four steps, but
    // with empty cells the root lies very near a pole, so a step that leaves the bracket halves it.
    let (mut low, mut high, mut x) = (-1.0 / most, -1.0 / least, 0.0);
    for _ in 0..200 {
        let (mut sum, mut slope, mut steepest) = (0.0, 0.0, 0f64);
        for (share, f) in observed.shares.iter().zip(f) {
            let term = f / (1.0 + x * f);
            sum += share * term;
            slope += share * term * term;
            steepest = steepest.max(term.abs());
        }
        *(if sum > 0.0 { &mut low } else { &mut high }) = x;
        let step = sum / slope;
        if step.abs() * steepest < 1e-9 {
            x += step;
            break;
        }
        let inside = |x: f64| low < x && x < high && 1.0 + x * most > 0.0 && 1.0 + x * least > 0.0;
        match [x + step, low.midpoint(high)].into_iter().find(|&next| inside(next)) {
            Some(next) => x = next,
            None => break,
        }
    }
    let shares = std::array::from_fn(|cell| observed.shares[cell] / (1.0 + x * f[cell]));
    Distribution { shares, cells: observed.cells }
}
