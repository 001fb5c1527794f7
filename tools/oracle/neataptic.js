// Networks, answers and timings from neataptic. Set NODE_PATH=.tools/node/node_modules.
//
//   make KIND SEED INPUTS HIDDEN OUTPUTS COUNT   print an array of networks
//   run NETS.json ROWS.csv                       print the outputs from a cleared state
//   loaded NETS.json ROWS.csv                    the same without clear(), so with open gates
//   time NETS.json ROWS.csv                      print activations per CPU second in both modes
//   generations GENERATIONS.json STEPS           print the CPU seconds that the steps of a generation take
'use strict';

const { readFileSync } = require('node:fs');
const { Network, architect, methods } = require('neataptic');

const repeat = (n, f) => Array.from({ length: Math.ceil(n) }, f);
const cpuSeconds = () => Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1e6;
const pick = (n) => Math.floor(Math.random() * n);
const draw = (limit) => Math.round(limit * (2 * Math.random() - 1) * 1e4) / 1e4;

// grow mutates a network. The rates are per hidden node.
function grow(inputs, hidden, outputs, { back = 0, loops = 0, gates = 0 }) {
  const net = new Network(inputs, outputs);
  const mutate = (how, rate) => repeat(rate * hidden, () => net.mutate(methods.mutation[how]));
  // ADD_CONN takes quadratic time, so pairs are drawn here.
  const join = (rate, forward) => repeat(rate * hidden, () => {
    const from = pick(net.nodes.length - (forward ? outputs : 0));
    const first = forward ? Math.max(from + 1, inputs) : inputs;
    const choices = (forward ? net.nodes.length : from) - first;
    const [a, b] = [net.nodes[from], net.nodes[first + pick(choices)]];
    if (choices > 0 && !a.isProjectingTo(b)) net.connect(a, b);
  });
  mutate('ADD_NODE', 1);
  join(2.2, true);
  join(back, false);
  mutate('ADD_SELF_CONN', loops);
  mutate('ADD_GATE', gates);
  mutate('MOD_ACTIVATION', 1);
  return net;
}

const kinds = {
  mlp: (i, h, o) => architect.Perceptron(i, Math.ceil(h / 2), Math.floor(h / 2), o),
  mixed: (i, h, o) => grow(i, h, o, {}),
  masked: (i, h, o) => {
    const net = grow(i, h, o, {});
    for (const node of net.nodes) if (node.type === 'hidden') node.mask = 0.75;
    return net;
  },
  recurrent: (i, h, o) => grow(i, h, o, { back: 0.5, loops: 0.3 }),
  gated: (i, h, o) => grow(i, h, o, { back: 0.3, loops: 0.3, gates: 0.7 }),
  lstm: (i, h, o) => architect.LSTM(i, Math.ceil(h / 5), o),
  gru: (i, h, o) => architect.GRU(i, Math.ceil(h / 6), o),
  narx: (i, h, o) => architect.NARX(i, [h], o, 2, 2),
};

function make(kind, ...numbers) {
  const [seed, inputs, hidden, outputs, count] = numbers.map(Number);
  let state = (seed * 2654435761) % 2147483646 + 1;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  return JSON.stringify(repeat(count, () => {
    const net = kinds[kind](inputs, hidden, outputs);
    // The library's tiny weights make every output nearly constant. A weight of 1 is wiring.
    for (const { connections } of net.nodes) {
      for (const c of connections.in) if (c.weight !== 1) c.weight = draw(2 / Math.sqrt(connections.in.length + 1));
    }
    for (const node of net.nodes) if (node.bias !== 0) node.bias = draw(0.5);
    for (const c of net.selfconns) if (kind !== 'lstm') c.weight = draw(0.8) || 0.5;
    return net.toJSON();
  }));
}

function read(netsPath, rowsPath) {
  const nets = [].concat(JSON.parse(readFileSync(netsPath))).map((json) => Network.fromJSON(json));
  return [nets, readFileSync(rowsPath, 'utf8').trim().split('\n').map((line) => line.split(',').map(Number))];
}

function run(clear, ...paths) {
  const [nets, rows] = read(...paths);
  if (clear) nets.forEach((net) => net.clear());
  return rows.map((row) => nets.map((net) => net.activate(row)).join()).join('\n');
}

// Each network gets all the rows in turn, which suits the JIT compiler best.
function time(...paths) {
  const [nets, rows] = read(...paths);
  const batch = Math.ceil(1000 / (nets.length * nets[0].nodes.length)); // passes between looks at the clock
  // The first round is long, so that the compiler has optimised every function.
  const best = (functions) => Math.max(...repeat(20, (_, round) => {
    const start = cpuSeconds();
    let passes = 0;
    for (; cpuSeconds() < start + (round ? 0.02 : 0.4 + 0.01 * nets.length); passes += batch) {
      for (let pass = 0; pass < batch; pass++) for (const f of functions) for (const row of rows) f(row);
    }
    return (passes * functions.length * rows.length) / (cpuSeconds() - start);
  }));
  return JSON.stringify({
    noTraceActivate: best(nets.map((net) => (row) => net.noTraceActivate(row))),
    standalone: best(nets.map((net) => new Function(`${net.standalone()}; return activate;`)())),
  });
}

// Evolution in neataptic changes its networks in place, so building them is not timed.
// standalone() would cost more to compile than a generation takes.
function generations(path, steps) {
  const history = JSON.parse(readFileSync(path));
  const row = Array(history[0][0].input).fill(0.5);
  return Math.min(...repeat(20, (_, round) => {
    const nets = history[round % history.length].map((json) => Network.fromJSON(json));
    const start = cpuSeconds();
    for (const net of nets) for (let step = 0; step < steps; step++) net.noTraceActivate(row);
    return cpuSeconds() - start;
  }));
}

const commands = {
  make, time, generations: (path, steps) => generations(path, Number(steps)),
  run: (...paths) => run(true, ...paths), loaded: (...paths) => run(false, ...paths),
};
const [command, ...args] = process.argv.slice(2);
console.log(commands[command](...args));
