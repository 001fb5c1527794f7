package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpukit-go/gpukit/internal/app/option"
	"github.com/gpukit-go/gpukit/internal/progress"
)

// A Sample is a name and one FASTQ file, or a forward and a reverse one.
type Sample struct {
	Name  string
	Files []string
}

var unsafeInID = regexp.MustCompile(`^-|[^\w-]`)

// ID names the sample's checkpoints. It is the name itself if that is safe in a
// path, a shell and a workflow's wildcard.
func (s Sample) ID() string {
	const longest = 100
	id := unsafeInID.ReplaceAllString(s.Name, "_")
	if id == s.Name && id != "" && len(id) <= longest {
		return id
	}
	return id[:min(len(id), longest)] + "." + digest(s.Name)[:16]
}

var (
	fastqSuffix = regexp.MustCompile(`(?i)\.f(ast)?q(\.gz)?$`)
	otherPacked = regexp.MustCompile(`(?i)\.f(ast)?q\.(bz2|xz|zst|zip)$`)
	indexReads  = regexp.MustCompile(`_I[12](_\d{3})?$`)

	// mateMarks split a file's stem into sample, mark, direction and tail. A file takes
	// the first under which its mate exists.
	mateMarks = []*regexp.Regexp{
		regexp.MustCompile(`^(.+)([_.-][Rr])([12])(_\d{3})?$`),
		regexp.MustCompile(`^(.+)([_.])([12])()$`),
		regexp.MustCompile(`^(.+)([_.-]R)([12])([_.-].*)$`),
	}
)

// A mateName is a stem that carries one of the mateMarks.
type mateName struct {
	sample, mark, tail string
	forward            bool
}

func parseMate(mark *regexp.Regexp, stem string) (mateName, bool) {
	parts := mark.FindStringSubmatch(stem)
	if parts == nil {
		return mateName{}, false
	}
	return mateName{parts[1], parts[2], parts[4], parts[3] == "1"}, true
}

// mate returns the stem of the other file.
func (m mateName) mate() string {
	if m.forward {
		return m.sample + m.mark + "2" + m.tail
	}
	return m.sample + m.mark + "1" + m.tail
}

// firstMark parses a stem by the first mark that it has.
func firstMark(stem string) (m mateName, ok bool) {
	for _, mark := range mateMarks {
		if m, ok = parseMate(mark, stem); ok {
			break
		}
	}
	return m, ok
}

func stemOf(path string) string { return fastqSuffix.ReplaceAllString(filepath.Base(path), "") }

// samplesOf makes each file a single-end sample, named as the file is.
func samplesOf(paths []string) ([]Sample, error) {
	samples := make([]Sample, len(paths))
	for i, path := range paths {
		samples[i] = Sample{stemOf(path), []string{path}}
	}
	return samples, checkNames(samples)
}

func checkNames(samples []Sample) error {
	seen := map[string]string{}
	for _, s := range samples {
		if other, taken := seen[s.Name]; taken {
			return fmt.Errorf("%s and %s would both be the sample %q; join them, or rename or move one", other, s.Files[0], s.Name)
		}
		seen[s.Name] = s.Files[0]
	}
	return nil
}

// findSamples lists the samples of a folder, in the byte order of their first
// files' names. Files pair by their whole names, never by position in a sorted
// list. If none pair, or with singleEnd, each file is a sample.
func findSamples(ctx context.Context, dir string, singleEnd bool, front option.FrontEnd) ([]Sample, error) {
	paths, err := listReads(ctx, dir)
	if err != nil {
		return nil, err
	}
	singles, err := samplesOf(paths)
	if err != nil || singleEnd {
		return singles, err
	}
	pairs, alone := pairUp(singles)
	if len(pairs) > 0 && len(alone) == 0 {
		return pairs, checkNames(pairs)
	}
	// A digit alone may just number a replicate, but R2 is surely a mate.
	var forward []Sample
	reverse := false
	for _, s := range alone {
		if m, _ := firstMark(s.Name); len(m.mark) > 1 && m.forward {
			forward = append(forward, Sample{m.sample, s.Files})
		} else if len(m.mark) > 1 {
			reverse = true
		}
	}
	if len(pairs) > 0 || reverse {
		return nil, front.Errorf("%s: %s; add or remove files, or give {single_end=true} to make every file a sample", dir, missingMates(alone))
	}
	if len(forward) < len(singles) || checkNames(forward) != nil {
		return singles, nil
	}
	progress.Note(ctx, "the samples are taken as single-end, because %s", missingMates(singles))
	return forward, nil
}

func listReads(ctx context.Context, dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("list the folder of reads: %w", err)
	}
	var paths, indexes, packed []string
	for _, e := range entries {
		switch name := e.Name(); {
		case e.IsDir() || name[0] == '.':
		case otherPacked.MatchString(name):
			packed = append(packed, name)
		case !fastqSuffix.MatchString(name):
		case indexReads.MatchString(stemOf(name)) && hasMainReads(entries, name):
			indexes = append(indexes, name)
		default:
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if len(indexes) > 0 {
		progress.Note(ctx, "index reads are left out: %s", some(indexes))
	}
	if len(packed) > 0 {
		progress.Note(ctx, "only plain and gzipped reads can be used, so these are left out: %s", some(packed))
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no file ending in .fastq, .fq, .fastq.gz or .fq.gz (subfolders are not searched)", dir)
	}
	return paths, nil
}

// hasMainReads tells Illumina's index files from a sample that is named like one.
func hasMainReads(entries []os.DirEntry, index string) bool {
	at := indexReads.FindStringIndex(stemOf(index))[0]
	_, found := slices.BinarySearchFunc(entries, index[:at]+"_R1"+index[at+3:], func(e os.DirEntry, name string) int {
		return strings.Compare(e.Name(), name)
	})
	return found
}

func pairUp(files []Sample) (pairs, alone []Sample) {
	free := map[string]string{}
	for _, f := range files {
		free[f.Name] = f.Files[0]
	}
	for _, mark := range mateMarks {
		for _, f := range files {
			if m, _ := parseMate(mark, f.Name); m.forward && free[f.Name] != "" && free[m.mate()] != "" {
				pairs = append(pairs, Sample{m.sample, []string{f.Files[0], free[m.mate()]}})
				delete(free, f.Name)
				delete(free, m.mate())
			}
		}
	}
	slices.SortFunc(pairs, func(a, b Sample) int { return strings.Compare(a.Files[0], b.Files[0]) })
	return pairs, slices.DeleteFunc(slices.Clone(files), func(f Sample) bool { return free[f.Name] == "" })
}

// missingMates says which file each of the single-end samples lacks.
func missingMates(samples []Sample) string {
	var missing []string
	for _, s := range samples {
		name := filepath.Base(s.Files[0])
		if m, ok := firstMark(stemOf(name)); ok {
			missing = append(missing, fmt.Sprintf("%s lacks its mate %s%s", name, m.mate(), fastqSuffix.FindString(name)))
		} else {
			missing = append(missing, name+" has no _R1, _R2, _1 or _2 in its name")
		}
	}
	return some(missing)
}

// some joins the first few items of a list.
func some(items []string) string {
	const shown = 8
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
