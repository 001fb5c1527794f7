package constants

import (
	"maps"
	"strings"
	"testing"
)

func TestEachLanguage(t *testing.T) {
	// § is 16 in the source, and must become 32.
	for _, form := range []string{
		"const N = §;", "const N: u32 = §u; const M = 16;", "const N = u32(§);", "const N : f32 = §.0;", "const M = 1; const N = §i;\r\n",
		"override N = §;", "@id(3) override N: u32 = §u; override M: u32;",
		"#define N §", "# define N (§u) // 16\r\n#define NN 16", "static constexpr unsigned int N = §U;", "const int N = §;", "enum { M = 16, N = § };",
		"const N = §\n", "const N int32 = §\nvar x = 16", "const (\n\tM = 16\n\tN = § // why\n)", "const ( N uint = § )", "func f() {\n\tconst N = §\n}\nfunc g() { const N = § }",
		"// const N = 16;\n/* const N = 16; */ const N = §;",
	} {
		source, want := strings.ReplaceAll(form, "§", "16"), strings.ReplaceAll(form, "§", "32")
		got, err := Set(source, map[string]int{"N": 32})
		if got != want || err != nil || Read(source)["N"] != 16 {
			t.Errorf("%q became %q, %v; read %v", source, got, err, Read(source))
		}
	}
}

func TestWorkgroupSizesAndBooleans(t *testing.T) {
	const source = "const SHARED = false; const MASK = 0xffu;\n@compute @workgroup_size(8, 4u, Z)"
	if got := Read(source); !maps.Equal(got, map[string]int{"SHARED": 0, "MASK": 255, "workgroup_size": 8, "workgroup_size_y": 4}) {
		t.Error(got)
	}
	got, err := Set(source, map[string]int{"SHARED": 1, "MASK": 3, "workgroup_size": 16, "workgroup_size_y": 2})
	if got != "const SHARED = true; const MASK = 3u;\n@compute @workgroup_size(16, 2u, Z)" || err != nil {
		t.Error(got, err)
	}
}

func TestOnlyIntegerLiteralsCanBeSet(t *testing.T) {
	for _, source := range []string{"const N = 4 * M;", "const N = 0.5;", "let N = 4;", "#define N 4 + 1", "// const N = 4;", "const NN = 4;", "const N = 1e3;"} {
		if got, err := Set(source, map[string]int{"N": 2}); err == nil || !strings.Contains(err.Error(), "no constant N") {
			t.Errorf("%q became %q, %v", source, got, err)
		}
	}
}
