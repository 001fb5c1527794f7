package cudac

import (
	"slices"
	"strings"
)

// NVRTC compiles only device code, but a .cu file usually has host code too. So everything that the
// kernel does not use is dropped. Names are matched without regard to scopes, which errs towards keeping.

// toolkitNamespaces are declared by the toolkit's headers for device code.
var toolkitNamespaces = []string{"cuda", "nvcuda", "cooperative_groups", "cub"}

// index fills u.named with the declarations that device code can use.
func (u *unit) index() {
	u.named = map[string][]*declaration{}
	usersOwn, preludes := map[string]bool{}, map[string]bool{}
	for _, d := range u.declarations {
		for _, name := range d.names {
			if d.namespace == "" && u.inPrelude(d) {
				preludes[name] = true
			} else if d.namespace == "" && !d.isHostOnly(false) {
				usersOwn[name] = true
			}
		}
	}
	for _, d := range u.declarations {
		isInstantiation := d.head.at(0) == "template" || d.head.at(0) == "extern" && d.head.at(1) == "template"
		for _, name := range d.names {
			isReplaced := u.inPrelude(d) && preludes[name] && usersOwn[name]
			if !d.isHostOnly(false) && !isInstantiation && !isReplaced {
				u.named[name] = append(u.named[name], d)
			}
		}
	}
}

func (u *unit) inPrelude(d *declaration) bool { return u.tokenOf(d).file == preludeFile }

func (u *unit) tokenOf(d *declaration) *token { return u.tokens[d.all[0].first] }

// isAlwaysKept reports whether d can matter to a kernel that does not mention any of its names.
func (u *unit) isAlwaysKept(d *declaration) bool {
	if d.head.at(0) == "using" && d.head.at(1) == "namespace" {
		name := d.head.at(2)
		isAlias := func(other *declaration) bool { return other.head.at(0) == "namespace" }
		if name == "std" {
			return d.head.at(3) == ";" // The prelude has no namespaces within std.
		}
		return slices.Contains(u.namespaces, name) || slices.Contains(toolkitNamespaces, name) || slices.ContainsFunc(u.named[name], isAlias)
	}
	return d.head.at(0) == "static_assert" || d.head.at(0) == "asm" || len(d.names) == 0 && !d.isHostOnly(false)
}

// prune drops the tokens of all declarations that the words do not lead to. It fills in u.kept and
// u.mentioned.
func (u *unit) prune(words []string) {
	u.kept, u.mentioned = map[*declaration]bool{}, map[string]int{}
	words = slices.Concat(words, u.uncertainWords, []string{"operator"})
	var hostMembers []*declaration
	keep := func(d *declaration) {
		if !u.kept[d] {
			u.kept[d] = true
			used, unused := deviceWords(d)
			words, hostMembers = append(words, used...), append(hostMembers, unused...)
		}
	}
	for _, d := range u.declarations {
		if u.isAlwaysKept(d) {
			keep(d)
		}
	}
	// One call of a macro may make several declarations, which are then kept or dropped together.
	byCall := map[int][]*declaration{}
	for _, d := range u.declarations {
		byCall[d.all[0].first] = append(byCall[d.all[0].first], d)
	}
	for i := 0; i < len(words); i++ {
		if u.mentioned[words[i]]++; u.mentioned[words[i]] > 1 {
			continue
		}
		for _, d := range u.named[words[i]] {
			for _, sibling := range byCall[d.all[0].first] {
				keep(sibling)
			}
		}
	}
	for _, kept := range []bool{false, true} {
		for _, d := range u.declarations {
			if u.kept[d] == kept {
				u.setDropped(d, !kept)
			}
		}
	}
	for _, d := range hostMembers {
		u.setDropped(d, true)
	}
}

// deviceWords returns the words of d without those of its member functions for the host, and those
// functions. One that comes from a macro is left in, since its text may be shared.
func deviceWords(d *declaration) (words []string, hostMembers []*declaration) {
	if d.members == nil {
		return d.all.texts(), nil
	}
	words = slices.Concat(d.template, d.specifiers()).texts()
	for _, m := range d.members {
		if end := m.all[len(m.all)-1]; m.isHostOnly(true) && end.expanding == nil && d.head[d.body].expanding == nil {
			hostMembers = append(hostMembers, m)
			continue
		}
		used, unused := deviceWords(m)
		words, hostMembers = append(words, used...), append(hostMembers, unused...)
	}
	return words, hostMembers
}

func (u *unit) setDropped(d *declaration, dropped bool) {
	for _, t := range u.tokens[d.all[0].first : d.all[len(d.all)-1].last+1] {
		if isLoopPragma := strings.Contains(t.text, "unroll") && strings.Contains(t.text, "pragma"); !t.isDirective() || isLoopPragma {
			t.dropped = dropped
		}
	}
}
