package report

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/gpukit-go/gpukit/internal/files/outdir"
)

// FileName is the page's name in a folder of results.
const FileName = "report.html"

// figureFolder is the subfolder that holds an SVG and a TSV for each chart of the page.
const figureFolder = "figures/"

// FigurePatterns returns the patterns with which to claim the files of figures. Each stem is a figure's
// name, or a pattern for several.
func FigurePatterns(stems ...string) (patterns []string) {
	for _, stem := range stems {
		patterns = append(patterns, figureFolder+stem+".svg", figureFolder+stem+".tsv")
	}
	return patterns
}

// WrittenFigures lists the files that gpukit has written into dir for the figures that match stems.
func WrittenFigures(dir string, stems ...string) []string {
	return outdir.Written(dir, FigurePatterns(stems...)...)
}

// Files returns the page as a file with the given name, followed by the files of its figures.
func (p *Page) Files(name string) []outdir.File {
	return append([]outdir.File{{Name: name, Write: p.Write}}, p.figures...)
}

// SaveIn writes the page, its figures and the other files into the claimed folder, either all or none. It removes
// any charts that gpukit wrote there earlier, so that they are not mistaken for charts of this
// report.
func (p *Page) SaveIn(ctx context.Context, claim outdir.Claim, files ...outdir.File) error {
	return claim.Save(ctx, outdir.Set{
		Files:    append(p.Files(FileName), files...),
		Obsolete: append(outdir.Written(claim.Dir, "*.png"), WrittenFigures(claim.Dir, "*")...),
	})
}

// SaveWithFigures writes the page to a file, and its figures to the folder for figures beside it. Several pages can
// share that folder, since each figure's name starts with the page's.
func (p *Page) SaveWithFigures(ctx context.Context, path string) error {
	stem := stemOf(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))) + "."
	claim := outdir.Claim{Dir: filepath.Dir(path), Kind: "saved page"}
	set := outdir.Set{Obsolete: WrittenFigures(claim.Dir, stem+"*")}
	for _, f := range p.figures {
		f.Name = figureFolder + stem + strings.TrimPrefix(f.Name, figureFolder)
		claim.Names, set.Files = append(claim.Names, f.Name), append(set.Files, f)
	}
	if err := p.Save(path); err != nil {
		return err
	}
	return claim.Save(ctx, set)
}
