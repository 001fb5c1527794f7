// Evaluates packs of networks; layout.go describes the arrays. The constants in
// capitals come from constants.wgsl, which is put before this file.
//
// Workgroup (x, y, z) takes pack z and the y-th tile of `lanes` rows in each
// step. Its invocations share out the items of a phase, each in each lane, and
// meet at a barrier before the next. A dispatch of one phase may spread those
// items over x. Every binding starts at the first pack of the dispatch.

struct Scalars {
    first_step: u32,
    first_phase: u32,
    count: u32,  // phases to run, across steps
    phases: u32, // in one step
    rows: u32,
    lanes: u32,  // a power of two
    inputs: u32,
    outputs: u32,
    input_row_stride: u32,
    input_network_stride: u32, // 0 if the networks share their rows
    output_row_stride: u32,
    stateful: u32, // if 1, there is one lane and one tile, and values is the state
}

struct Pack {
    block: u32, words: u32,
    first_network: u32, networks: u32,
    first_node: u32, nodes: u32,
    first_edge: u32, edges: u32,
    levels: u32,
    schedule: u32, bounds: u32, sources: u32, gates: u32, ports: u32,
    hints: u32, masked: u32,
}

@group(0) @binding(0) var<uniform> u: Scalars;
@group(0) @binding(1) var<storage, read> packs: array<Pack>;
@group(0) @binding(2) var<storage, read> structure: array<u32>;
@group(0) @binding(3) var<storage, read> weights: array<f32>;
@group(0) @binding(4) var<storage, read> biases: array<f32>;
@group(0) @binding(5) var<storage, read> input_rows: array<f32>;
@group(0) @binding(6) var<storage, read_write> output_rows: array<f32>;
@group(0) @binding(7) var<storage, read_write> values: array<f32>;
@group(0) @binding(8) var<storage, read_write> guard: atomic<u32>;

fn bounded_exp(x: f32) -> f32 { return exp(clamp(x, -80.0, 80.0)); }

// e^x - 1, with its relative accuracy kept near 0, where a later step function
// looks at the sign.
fn expm1(x: f32) -> f32 {
    let series = x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0))));
    return select(bounded_exp(x) - 1.0, series, abs(x) < 0.125);
}

fn logistic(x: f32) -> f32 { return 1.0 / (1.0 + bounded_exp(-x)); }

// The built-in tanh overflows to NaN on some devices.
fn safe_tanh(x: f32) -> f32 {
    let m = expm1(2.0 * x);
    return m / (m + 2.0);
}

// The built-in sin promises only 11 bits, and only within ±π.
fn sine(x: f32) -> f32 {
    let k = round(x * 0.318309886);
    // π comes off in two parts; the inner clamp stops fast math from joining them.
    let r = clamp(fma(k, -9.67653590e-4, clamp(fma(k, -3.140625, x), -1e4, 1e4)), -2.0, 2.0);
    let q = r * r;
    let s = r + r * q * (-0.166666597 + q * (8.33307858e-3 + q * (-1.98106907e-4 + q * 2.60831598e-6)));
    return select(s, -s, fract(0.5 * k) != 0.0);
}

fn softplus(x: f32) -> f32 { return max(x, 0.0) + log(1.0 + bounded_exp(-abs(x))); }

fn squash(f: u32, x: f32) -> f32 {
    switch f {
        case LOGISTIC: { return logistic(x); }
        case TANH: { return safe_tanh(x); }
        case IDENTITY: { return x; }
        case STEP: { return select(0.0, 1.0, x > 0.0); }
        case RELU: { return select(0.0, x, x > 0.0); }
        case SOFTSIGN: { return x / (1.0 + abs(x)); }
        case SINUSOID: { return sine(x); }
        case GAUSSIAN: { return bounded_exp(-x * x); }
        case BENT_IDENTITY: {
            let a = min(abs(x), 1e18); // √(x²+1) − 1 = x²/(√(x²+1) + 1)
            return 0.5 * abs(x) * (a / (sqrt(a * a + 1.0) + 1.0)) + x;
        }
        case BIPOLAR: { return select(-1.0, 1.0, x > 0.0); }
        case BIPOLAR_SIGMOID: { return safe_tanh(0.5 * x); }
        case HARD_TANH: { return clamp(x, -1.0, 1.0); }
        case ABSOLUTE: { return abs(x); }
        case INVERSE: { return 1.0 - x; }
        case SELU: { return SELU_LAMBDA * select(SELU_ALPHA * expm1(x), x, x > 0.0); }
        case SOFTPLUS: { return softplus(x); }
        case SWISH: { return max(x, -80.0) * logistic(x); }
        case GELU: {
            let c = clamp(x, -20.0, 20.0); // (1 + tanh z)/2 = σ(2z)
            return max(x, -20.0) * logistic(2.0 * GELU_SCALE * (c + 0.044715 * c * c * c));
        }
        case MISH: {
            let e = bounded_exp(min(x, 20.0)); // tanh ln(1+e) = n/(n+2)
            let n = e * (e + 2.0);
            return max(x, -80.0) * (n / (n + 2.0));
        }
        case STEEP_LOGISTIC: { return logistic(clamp(5.0 * x, -60.0, 60.0)); }
        case STEEP_TANH: { return safe_tanh(2.5 * x); }
        case STEEP_SINUSOID: { return sine(clamp(5.0 * x, -60.0, 60.0)); }
        case STEEP_SOFTPLUS: { return 0.2 * softplus(min(5.0 * x, 60.0)); }
        case STEEP_GAUSSIAN: { return exp(-5.0 * min(x * x, 11.56)); }
        case EXP: { return exp(clamp(x, -60.0, 60.0)); }
        case RECIPROCAL: { return select(0.0, 1.0 / x, abs(x) > 0.0); }
        case LOG: { return log(max(x, 1e-7)); }
        case LEAKY_RELU: { return select(0.005 * x, x, x > 0.0); }
        case ELU: { return select(expm1(x), x, x > 0.0); }
        case HAT: { return max(0.0, 1.0 - abs(x)); }
        case SQUARE: { return x * x; }
        case CUBE: { return x * x * x; }
        default: { return x; }
    }
}

fn combine(how: u32, s: f32, t: f32, first: bool) -> f32 {
    switch how {
        case PRODUCT: { return s * t; }
        case MAX, MIN, MAX_ABS: {
            let better = (how == MAX && t > s) || (how == MIN && t < s) || (how == MAX_ABS && abs(t) > abs(s));
            return select(s, t, first || better);
        }
        default: { return s + t; }
    }
}

// Evaluates one entry of the schedule. Slot i of this lane is values[at + i·lanes].
fn evaluate(p: Pack, entry: u32, at: u32) {
    let node = entry & NODE_MASK;
    let record = p.block + 4u * node;
    let first = structure[record];
    let kind = structure[record + 1u];
    let how = kind & AGGREGATION_MASK;
    let end = first + (kind >> COUNT_SHIFT);
    let bias = biases[p.first_node + node];

    var s = select(select(0.0, 1.0, how == PRODUCT), bias, how == ACCUMULATE);
    var e = first;
    if (kind & (AGGREGATION_MASK | GATED_BIT)) <= SUM {
        for (; e < end; e++) {
            s = fma(values[at + structure[p.block + p.sources + e] * u.lanes], weights[p.first_edge + e], s);
        }
    } else {
        for (; e < end; e++) {
            var t = values[at + structure[p.block + p.sources + e] * u.lanes] * weights[p.first_edge + e];
            if (kind & GATED_BIT) != 0u {
                let gate = structure[p.block + p.gates + e];
                if gate != NO_GATE { t *= values[at + gate * u.lanes]; }
            }
            s = combine(how, s, t, e == first);
        }
        if how == MEAN && end > first { s /= f32(end - first); }
    }
    if e < end { atomicStore(&guard, 1u); }

    let x = fma(bitcast<f32>(structure[record + 2u]), s, select(bias, 0.0, how == ACCUMULATE));
    values[at + node * u.lanes] = bitcast<f32>(structure[record + 3u]) * squash((entry >> NODE_BITS) & FUNCTION_MASK, x);
    if u.stateful != 0u { values[at + 2u * p.nodes + node] = s; }
}

fn take_input(p: Pack, item: u32, row: u32, at: u32) {
    let n = item / u.inputs;
    let k = item % u.inputs;
    let node = structure[p.block + p.ports + n * (1u + u.outputs)] + k;
    values[at + node * u.lanes] = input_rows[row * u.input_row_stride + (p.first_network + n) * u.input_network_stride + k];
}

// The items after the outputs copy the Current plane to Previous.
fn give_output(p: Pack, item: u32, row: u32, at: u32) {
    let n = item / u.outputs;
    if n < p.networks {
        let node = structure[p.block + p.ports + item + n + 1u];
        output_rows[row * u.output_row_stride + p.first_network * u.outputs + item] = values[at + node * u.lanes];
    } else {
        let node = item - p.networks * u.outputs;
        values[at + p.nodes + node] = values[at + node];
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn run(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) invocation: u32,
) {
    var p = packs[group.z];
    p.block -= packs[0].block;
    p.first_network -= packs[0].first_network;
    p.first_node -= packs[0].first_node;
    p.first_edge -= packs[0].first_edge;

    let lanes = max(u.lanes, 1u);
    let lane = invocation % lanes;
    let at = (p.first_node * grid.y * (1u + 2u * u.stateful) + group.y * p.nodes) * lanes + lane;
    let first_item = (group.x * GROUP_SIZE + invocation) / lanes;
    let stride = grid.x * GROUP_SIZE / lanes;

    var done = 0u;
    for (; done < u.count; done++) {
        let phase = (u.first_phase + done) % u.phases;
        let turn = u.first_step + (u.first_phase + done) / u.phases;
        let row = (turn * grid.y + group.y) * lanes + lane;

        var item = first_item;
        var end = 0u;
        if row >= u.rows {
        } else if phase == 0u {
            end = p.networks * u.inputs;
        } else if phase <= p.levels {
            item += structure[p.block + p.bounds + phase - 1u];
            end = structure[p.block + p.bounds + phase];
        } else if phase == u.phases - 1u {
            end = p.networks * u.outputs + u.stateful * p.nodes;
        }
        for (; item < end; item += stride) {
            if phase == 0u {
                take_input(p, item, row, at);
            } else if phase <= p.levels {
                evaluate(p, structure[p.block + p.schedule + item], at);
            } else {
                give_output(p, item, row, at);
            }
        }
        if item < end { atomicStore(&guard, 1u); }
        storageBarrier();
    }
    if done < u.count { atomicStore(&guard, 1u); }
}
