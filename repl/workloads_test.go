package repl

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/gpukit-go/gpukit/gpukit/compare"
	"github.com/gpukit-go/gpukit/internal/testkit/devtest"
)

func TestTables(t *testing.T) {
	t.Chdir(t.TempDir())
	d := newTestShell(t, "cpu")
	d.want("t = table(name=['=1+1', 'b\\x1b'], n=[10, 2.5])\nt", "name    n\n=1+1   10\nb\uFFFD    2.5")
	d.want("t[0].name, t['n'], t[-1]['n'], len(t[1:]), t.columns, [r.n for r in t]", `("=1+1", [10, 2.5], 2.5, 1, ["name", "n"], [10, 2.5])`)
	d.want("t.sort('n').n, t.where(lambda r: r.n > 5).name", `([2.5, 10], ["=1+1"])`)
	d.want("t.save('t.tsv')\nlist(read_table('t.tsv')) == list(t)", "True")
	if data := string(devtest.Must(os.ReadFile("t.tsv"))); !strings.Contains(data, "\n'=1+1\t10\n") {
		t.Errorf("saved %q", data)
	}
	d.wantPart("table(**{'column %d' % i: range(1000) for i in range(50)})", "999", "(1,000 rows; the first 10 of 50 columns)")
	d.wantError("table(a=[1], b=[1, 2])", "b has 2 values, but a has 1")
	d.wantError("t['nam']", "did you mean name?")
	writeFile(t, "gaps.csv", "id,n,m\na,1,1\nb,NA,2\nc,,about 3\n")
	d.want("t = read_table('gaps.csv')\nt.n, t.m", `([1, None, None], ["1", "2", "about 3"])`)
	d.want("t.sort('n').id, t.sort('n', reverse=True).id", `(["a", "b", "c"], ["a", "b", "c"])`)
	d.want("loop = []\nloop.append(table(x=[loop])[0])\n'...' in str(loop)", "True")
	writeFile(t, "vague.csv", "id;n\na;1,234\n")
	d.wantError("read_table('vague.csv')", "could be 1234 or 1.234")
}

func TestAlignment(t *testing.T) {
	d := newTestShell(t, "cpu")
	d.want("align('AACCGGATTCAGG', 'aaccggttcagg')", "matches 12, mismatches 0, gaps 1\n\ncentre  AACCGGATTCAGG\n        |||||| ||||||\nquery   AACCGG-TTCAGG")
	d.want("t = align('ACGTACGT', ['ACGAACGT', 'CGTACGT'])\nt.query, t.mismatches, t.gaps", `(["ACGAACGT", "-CGTACGT"], [1, 0], [0, 0])`)
	d.want("align('AACCGGATTCAGG', 'AACCGGTTCAGG', gap=-100).gaps", "0")
	d.wantError("align(['A'], ['A', 'C'])", "centre has 1 sequence, but query has 2")

	d.ask("r = dereplicate(['ACGTACGTAC'] * 2 + ['ACGTACGTAG'], ['5' * 10] * 3)") // quality 20
	d.want("c = compare_centre(r)\nc.hamming, [round(x / math.pow(0.99, 9), 6) for x in c.lambda_]", "([0, 1], [0.99, 0.003333])")
	d.want("compare_centre(r, max_reads=1).outcome[0]", `"skipped"`)
	d.wantPart("compare_centre(r, reuse=True).hamming\ncompare_centre(r, reuse=True)", "2 reused")
	d.want("[(x.transition, x['20']) for x in count_transitions(r) if x.transition[0] == 'C' and x['20']]", `[("C2C", 8), ("C2G", 1)]`)
	d.want("before = stats()\nc = compare_centre(r, 1)\nstats(since=before).allocations", "0")
}

func TestAmpliconStepsEqualTheWholeRun(t *testing.T) {
	t.Chdir(t.TempDir())
	d := newTestShell(t, "cpu")
	d.ask(`m = simulate()
m.write_folder("reads", samples=2, reads=600)
m.write_reference("train.fa")
study = amplicon("reads", trunc_len=[240, 160])
cuts = [quality_filter(trunc_len=n, max_ee=2) for n in (240, 160)]
pairs = [read_pairs("reads/%s_R1.fastq.gz" % s, "reads/%s_R2.fastq.gz" % s, *cuts) for s in ("S01", "S02")]
forward, reverse = [denoise(side, learn_errors(side)) for side in zip(*pairs)]
steps = remove_bimeras(sequence_table({s: merge_pairs(f, r) for s, f, r in zip(("S01", "S02"), forward, reverse)}))`)
	d.want("len(steps) > 10, list(steps) == list(study.table), steps.sequence[0] in m.variants.sequence", "(True, True, True)")
	d.want("study.save('out')\nstudy.track.input, read_table('out/table.tsv').S02 == steps.S02", "([600, 600], True)")
	d.wantError("amplicon('reads', max_mismatch=-1)", "max_mismatch=-1 must be at least 0")
	d.wantError("merge_pairs(forward[0], reverse[0], max_mismatch=-1)", "cannot be -1")
	d.wantError("amplicon('reads', trunc_len=[260, 160])", "trunc_len=260 is longer than the forward reads")
	d.wantError("amplicon('reads', bimera='best')", `bimera="best" is not one of consensus`)
	d.want("list(amplicon('reads', filter=cuts[0], reverse_filter=cuts[1], errors=study.errors, priors=[], cache=0).table) == list(steps)", "True")
	d.want("amplicon('reads', trunc_len=[240, 160], max_ee=0.5, error_model='noqual').track.filtered < study.track.filtered", "True")
	d.want("study.errors[0].save('e.tsv')\ndenoise(pairs[0][0], 'e.tsv').table.reads == forward[0].table.reads", "True")
	d.want("list(fit_errors(study.errors[0].transitions).table) == list(study.errors[0].table)", "True")

	d.want("diversity(steps).alpha.shannon == diversity('out/table.tsv').alpha.shannon", "True")
	d.want("diversity(table(id=['a', 'b'], x=[1, 1], y=[0, 2])).bray_curtis.y", "[0.5, 0.0]")
	d.want("truth = m.variants[0]\nclassify(truth.sequence, train_classifier('train.fa')).Genus == truth.lineage.split(';')[-1:]", "True")
	d.want("classify('ACGT', train_classifier(m.variants)).Kingdom, len(read_sequences('train.fa'))", "([None], 150)")

	writeFile(t, "n.fastq", "@a\nACGTNACGTACGT\n+\nIIIIIIIIIIIII\n")
	d.wantPart("read_fastq('n.fastq')", "0 reads", "1 by max_n")
	writeFile(t, "cut.fastq", "@a\nACGT\n+\nII")
	d.wantError("read_fastq('cut.fastq')", "cut.fastq: record 1", "4 bases but 2 qualities")
}

func TestNetworks(t *testing.T) {
	t.Chdir(t.TempDir())
	d := newTestShell(t, "cpu")
	d.ask("net = network(2, 1, [('identity', 1)], [(0, 2, 2), (1, 2, 3)])\nother = net.clone()\nother.set_weights([0, 1])")
	d.want("activate(net, [1, 1]), activate([net, other], [[1, 2]])", "([6.0], [[9.0, 3.0]])")
	d.want("p = population([net, other])\nactivate(p, [[1, 0], [0, 1]], each=True), activate(p, tensor([[1, 0], [0, 1]]), each=True).tolist()", "([[3.0], [2.0]], [[3.0], [2.0]])")
	d.want("x = activate(p, [1, 1])\nbefore = stats()\nactivate(p, [1, 1]), stats(since=before).bytes_uploaded", "([6.0, 2.0], 8)")
	d.want("activate_jobs([(other, [0, 5]), (net, [0, 0])])", "[[6.0], [1.0]]")
	d.want("[(c.from_, c.to) for c in net.connections()]", "[(0, 2), (1, 2)]")
	writeFile(t, "rows.csv", "a;b\n0,5;1\n")
	d.want("save_networks(net, 'net.json')\nactivate(read_network('net.json'), 'rows.csv')", "[[5.0]]")
	d.wantError("save_networks(net, 'net.json', format='neat-python')", "only a network that came from it")

	d.ask("st = network_state(network(1, 1, [('identity',)], [(0, 1, 1), (1, 1, 1)]))")
	d.want("activate(st, [1]), activate(st, [1]), st.clear(), activate(st, [1])", "([1.0], [2.0], None, [1.0])")
	d.wantError("use('reference')\nactivate(st, [1])", "another device")
	d.wantError("activate(net, [1, 2, 3])", "3")
	d.wantError("mlp(2, 1, function='wiggle')", "wiggle")
}

func TestCompareOwnFunction(t *testing.T) {
	t.Chdir(t.TempDir())
	d := newTestShell(t, "cpu")
	d.ask("a = random(8, 8)\nquick = dict(devices='cpu', repeats=1)")
	d.wantPart("compare(gemm(a, a), **quick)", "Parity holds")
	d.want("r = compare(lambda n: argmax(gemm(random(n, 8), a)), sizes=[4, 9], **quick)\nr.passed, r.parity.compared, r.timings.size", "(True, [13, 13], [4, 9, 4, 9])")
	d.want("compare(gemm, prepare=lambda n: (random(n, 8), a), sizes=[3], **quick).parity.compared", "[24]")
	d.want("x = tensor([1])\ndef bump():\n  x.write([x[0] + 1])\n  return x\ncompare(bump, **quick).passed, x[0], device().device", `(True, 1.0, "cpu")`)
	d.wantError("compare(lambda: 1 // 0, **quick)", "division by zero")
	d.wantError("compare(lambda: use('cpu'), **quick)", "cannot switch")
	d.wantError("compare(lambda n: n)", "give sizes")

	d.wantPart("plot(r)", "reference", "time per run")
	d.wantError("plot(r, 'pie')", "timing, speedup")
	d.ask("r.save('r.html')\nr.save('r.json')\nplot(r, 'parity').save('r.png')\nplot([1, 2], {'<b>': [3, 4]}).save('r.svg')\nprofile(gemm(a, a)).save('p.json')")
	for name, part := range map[string]string{"r.html": "Parity holds", "figures/r.timing.svg": "<svg", "r.json": `"format"`, "r.png": "PNG", "r.svg": "&lt;b&gt;", "p.json": "bottleneck"} {
		if !strings.Contains(string(devtest.Must(os.ReadFile(name))), part) {
			t.Errorf("%s lacks %q", name, part)
		}
	}
	d.wantPart("time(gemm(a, a), repeat=3).shape", "on cpu (median of 2;", "(8, 8)")
}

func TestCompareEveryWorkload(t *testing.T) {
	t.Chdir(t.TempDir())
	d := newTestShell(t, "cpu")
	d.ask(`m = simulate()
m.write_folder("reads", samples=1, reads=300)
counts = table(id=["a", "b"], x=[1, 1], y=[0, 2])
def check(name, size, *data, **settings):
    r = compare(name, sizes=[size], devices="cpu", repeats=1, *data, **settings)
    return r.passed and min(r.parity.compared) > 0`)
	for _, args := range []string{
		"'align', 8, band=4", "'align', 8, 'reads/S01_R1.fastq.gz', screens=False", "'gemm', 8, dtype='float64'",
		"'classify', 2", "'classify', 2, m.variants, m.variants[:4]", "'diversity', 3", "'diversity', 2, counts",
		"'activate', 64, rows=2", "'activate', 2, mlp(1, 1), [[1], [2]]", "'population', 2", "'denoise', 1, 'reads'",
	} {
		d.want("check("+args+")", "True")
	}
	d.want("sorted(set(profile('gemm', sizes=[8, 16], devices='cpu', repeats=1).timings.size))", "[8, 16]")
	d.wantError("compare('align', bnd=3)", "did you mean band?")
	for _, what := range []string{"'align'", "'classify'", "lambda n: n"} {
		d.wantError("compare("+what+", size=[4])", "no parameter size; did you mean sizes?")
	}
	d.wantError("compare('classify', clases=9)", "did you mean classes?")
	d.wantError("compare('diversity', counts, features=30)", "no setting for your own data")
	for _, w := range compare.Definitions() {
		d.wantPart("workloads()", `compare("`+w.Name)
	}
}

func TestExpectLeavesTheShellsTensorsOnTheReference(t *testing.T) {
	d := newTestShell(t, "reference")
	d.want("x = tensor([1, 2])\nr = compare(lambda n: n, expect=lambda n: n, sizes=[1], devices='cpu', repeats=1)\n(r.passed, x.tolist())", "(True, [1.0, 2.0])")
}

func TestFailedParityIsTheProgramsResult(t *testing.T) {
	got, err := runPiped(t, "compare(lambda: [len(device().device)], devices='cpu').passed\n'went on'")
	if !errors.Is(err, ErrParity) || got != "False\n\"went on\"" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestImages(t *testing.T) {
	d := newTestShell(t, "cpu")
	for mode, start := range map[string]string{"kitty": "\x1b_G", "iterm2": "\x1b]1337;File=", "sixel": "\x1bP0;1q"} {
		if got := d.ask("images('" + mode + "')\nplot([1, 3, 2])"); !strings.HasPrefix(got, start) || len(got) < 1000 {
			t.Errorf("%s: %.40q", mode, got)
		}
	}
	for want, env := range map[string]map[string]string{
		"kitty": {"TERM": "xterm-kitty"}, "iterm2": {"TERM_PROGRAM": "WezTerm"}, "sixel": {"TERM": "foot"}, "text": {"TERM_PROGRAM": "iTerm.app", "TMUX": "1"},
	} {
		if got := DetectImages(func(name string) string { return env[name] }); got != want {
			t.Errorf("%v: %s", env, got)
		}
	}
}
