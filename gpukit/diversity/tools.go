package diversity

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gpukit-go/gpukit/internal/files/table"
)

// Each function here returns the plan for one tool's table, or nil for any other table.

// mothurShared recognises a .shared file, which has a row for each label and sample.
func (in reading) mothurShared(r *table.Reader) *plan {
	header := r.Header()
	labels, group, size := columnNamed(header, "label"), columnNamed(header, "group"), columnNamed(header, "numotus", "numasvs", "numphylos")
	if min(labels, group, size) < 0 {
		return nil
	}
	p := &plan{names: group, samplesAreRows: true}
	p.takeAllBut(header, labels, group, size)
	label, warned := strings.Clone(r.Text(labels)), false
	cutoff, notNumber := r.Float(labels)
	p.wanted = func(r *table.Reader) bool {
		x, err := r.Float(labels)
		same := r.Text(labels) == label || notNumber == nil && err == nil && x == cutoff
		if !same && !warned {
			warned = true
			in.note("only the rows with the first label, %q, are read; to read those with %q, put them in a file of their own", label, r.Text(labels))
		}
		return same
	}
	in.changed("this is mothur's shared file, so Group names the samples, and label and %s are left out", header[size])
	return p
}

// mothurSummary recognises a .tax.summary file, which lists every rank.
func (in reading) mothurSummary(r *table.Reader) *plan {
	header := r.Header()
	level, id := columnNamed(header, "taxlevel"), columnNamed(header, "rankid")
	taxon, daughters := columnNamed(header, "taxon"), columnNamed(header, "daughterlevels")
	if min(level, id, taxon, daughters) < 0 {
		return nil
	}
	p := &plan{names: taxon}
	p.takeAllBut(header, level, id, taxon, daughters)
	p.wanted = func(r *table.Reader) bool {
		n, _ := r.Int(daughters)
		return n == 0
	}
	in.changed("this is mothur's summary of taxa, so only those of the deepest level are read")
	return p
}

// mothurCompressed recognises a .count_table that lists only the samples that have a sequence.
func (in reading) mothurCompressed(r *table.Reader) *plan {
	header := r.Header()
	if columnNamed(header, "representativesequence") != 0 || columnNamed(header, "total") != 1 || !strings.Contains(r.Text(2), ",") {
		return nil
	}
	p := &plan{packed: true}
	for column := 2; column < len(header); column++ {
		p.take(column, header[column])
	}
	in.note("this is mothur's compressed count table; its totals are left out")
	return p
}

var brackenCounts = regexp.MustCompile(`(?i)^(.+)[_ .-]num$`)

// bracken recognises the table of several samples, which has counts and fractions for each.
func (in reading) bracken(r *table.Reader) *plan {
	header := r.Header()
	if columnNamed(header, "taxonomylvl", "taxonomyid") < 0 {
		return nil
	}
	p := &plan{names: max(0, columnNamed(header, "name"))}
	for column, heading := range header {
		if parts := brackenCounts.FindStringSubmatch(heading); parts != nil {
			p.take(column, parts[1])
		}
	}
	if len(p.counts) == 0 {
		return nil
	}
	in.note("this is Bracken's table, so only the columns that end in _num are counts")
	return p
}

// singleProfile recognises what Bracken and MetaPhlAn write for one sample, which gets the file's name.
func (in reading) singleProfile(r *table.Reader) *plan {
	header := r.Header()
	names, counts := columnNamed(header, "name"), columnNamed(header, "newestreads")
	if counts < 0 {
		names, counts = columnNamed(header, "cladename"), columnNamed(header, "relativeabundance")
	}
	if min(names, counts) < 0 {
		return nil
	}
	p, file := &plan{names: names}, strings.TrimSuffix(filepath.Base(in.file), ".gz")
	p.take(counts, strings.TrimSuffix(file, filepath.Ext(file)))
	in.note("this is the profile of one sample, so only the column %q is read", header[counts])
	return p
}
