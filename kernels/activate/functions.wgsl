// Code generated from tools/gen/asm/activate/functions.go by make generate-activate. DO NOT EDIT.

fn squash(f: u32, x: f32) -> f32 {
    switch f {
        case LOGISTIC: { return (1.0f / (exponential((-x)) + 1.0f)); }
        case TANH: { return tanh_of_half((x + x)); }
        case IDENTITY: { return x; }
        case STEP: { return select(0.0f, 1.0f, x > 0.0f); }
        case RELU: { return select(0.0f, x, x > 0.0f); }
        case SOFTSIGN: { return (at_least(at_most(x, 1e+18f), -1e+18f) / (magnitude(at_least(at_most(x, 1e+18f), -1e+18f)) + 1.0f)); }
        case SINUSOID: { return sine(x); }
        case GAUSSIAN: { return exponential((-(x * x))); }
        case BENT_IDENTITY: { return (((magnitude(x) * 0.5f) * (at_most(magnitude(x), 1e+18f) / (square_root(((at_most(magnitude(x), 1e+18f) * at_most(magnitude(x), 1e+18f)) + 1.0f)) + 1.0f))) + x); }
        case BIPOLAR: { return select(-1.0f, 1.0f, x > 0.0f); }
        case BIPOLAR_SIGMOID: { return tanh_of_half(x); }
        case HARD_TANH: { return at_most(at_least(x, -1.0f), 1.0f); }
        case ABSOLUTE: { return magnitude(x); }
        case INVERSE: { return (1.0f - x); }
        case SELU: { return (select((exp_minus_1(x) * 1.6732632f), x, x > 0.0f) * 1.050701f); }
        case SOFTPLUS: { return (at_least(x, 0.0f) + log_of_1_plus(exponential((-magnitude(x))))); }
        case SWISH: { return (at_least(x, -80.0f) * (1.0f / (exponential((-x)) + 1.0f))); }
        case GELU: { return (at_least(x, -20.0f) * (1.0f / (exponential((-(x * ((0.071354814f * (x * x)) + 1.5957692f)))) + 1.0f))); }
        case MISH: { return (at_least(x, -80.0f) * ((exponential(at_most(x, 20.0f)) * (exponential(at_most(x, 20.0f)) + 2.0f)) / ((exponential(at_most(x, 20.0f)) * (exponential(at_most(x, 20.0f)) + 2.0f)) + 2.0f))); }
        case STEEP_LOGISTIC: { return (1.0f / (exponential((-at_most(at_least((x * 5.0f), -60.0f), 60.0f))) + 1.0f)); }
        case STEEP_TANH: { return tanh_of_half((x * 5.0f)); }
        case STEEP_SINUSOID: { return sine(at_most(at_least((x * 5.0f), -60.0f), 60.0f)); }
        case STEEP_SOFTPLUS: { return ((at_least(at_most((x * 5.0f), 60.0f), 0.0f) + log_of_1_plus(exponential((-magnitude(at_most((x * 5.0f), 60.0f)))))) * 0.2f); }
        case STEEP_GAUSSIAN: { return exponential((at_most((x * x), 11.56f) * -5.0f)); }
        case EXP: { return exponential(at_most(at_least(x, -60.0f), 60.0f)); }
        case RECIPROCAL: { return select(0.0f, (1.0f / x), magnitude(x) > 0.0f); }
        case LOG: { return logarithm(at_least(x, 1e-07f)); }
        case LEAKY_RELU: { return select((x * 0.005f), x, x > 0.0f); }
        case ELU: { return select(exp_minus_1(x), x, x > 0.0f); }
        case HAT: { return at_least((1.0f - magnitude(x)), 0.0f); }
        case SQUARE: { return (x * x); }
        case CUBE: { return ((x * x) * x); }
        default: { return x; }
    }
}
