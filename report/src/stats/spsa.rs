//! The steps of SPSA tuning: play θ + c against θ − c, and move θ towards the winner.

/// The gains over a whole tuning run.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// Its length.
    pub pairs: u64,
    /// The share of the run by which the fall of the learning rate is delayed; usually 0.1.
    pub a_ratio: f64,
    /// The exponent of that fall; usually 0.602.
    pub alpha: f64,
    /// The exponent by which the perturbation shrinks; usually 0.101.
    pub gamma: f64,
}

/// One tuned value.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// The least that it may be.
    pub min: f64,
    /// The most.
    pub max: f64,
    /// Its perturbation at the end of the run.
    pub c_end: f64,
    /// Its learning rate at the end of the run.
    pub r_end: f64,
}

/// One parameter's step sizes in one batch. The batch keeps them however late it returns.
#[derive(Clone, Copy, Debug)]
pub struct Gains {
    /// The perturbation.
    pub c: f64,
    /// The learning rate.
    pub r: f64,
}

impl Schedule {
    /// The gains of a batch that is issued when `done` pairs are complete.
    pub fn gains(&self, parameter: &Parameter, done: u64) -> Gains {
        let (pairs, next) = (self.pairs as f64, done as f64 + 1.0);
        let delay = (self.a_ratio * pairs).floor();
        let c = parameter.c_end * (pairs / next).powf(self.gamma);
        let fall = ((delay + pairs) / (delay + next)).powf(self.alpha);
        Gains { c, r: parameter.r_end * (parameter.c_end / c).powi(2) * fall }
    }
}

impl Parameter {
    /// The values of the `plus` and the `minus` engine, unrounded. `sign` is 1 or −1.
    pub fn perturbed(&self, theta: f64, gains: Gains, sign: f64) -> [f64; 2] {
        [sign, -sign].map(|sign| self.within_range(theta + sign * gains.c))
    }

    /// The value after a batch in which `plus` won `net_wins` games more than it lost.
    pub fn updated(&self, theta: f64, gains: Gains, sign: f64, net_wins: i64) -> f64 {
        self.within_range(theta + gains.r * gains.c * sign * net_wins as f64)
    }

    fn within_range(&self, value: f64) -> f64 {
        value.max(self.min).min(self.max)
    }
}
