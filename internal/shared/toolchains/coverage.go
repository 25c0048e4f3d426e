package toolchains

import (
	"path"
	"slices"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
)

// minShare is the part of a project's source files from which a language with no manifest is more than a few scripts.
const minShare = 0.2

// UntestedLanguages names the languages of a project that none of its test gates is for. Of a gate that the user, a
// task runner or a workflow gives, nothing can be told, so it counts for every language.
func UntestedLanguages(tree gate.Tree, gates []gate.Gate) []string {
	found := detectAll(rootOf(tree))
	offered := found.candidates(gate.Test)
	isOfLanguage := func(g gate.Gate) bool {
		return slices.ContainsFunc(offered, func(c candidate) bool {
			return c.gate.Command == g.Command && !c.from.toolchain.runsTasks()
		})
	}
	if slices.ContainsFunc(gates, func(g gate.Gate) bool { return runsTests(g) && !isOfLanguage(g) }) {
		return nil
	}

	source := mainSource(tree)
	files := map[string]int{}
	for _, name := range source {
		files[languageOf(name)]++
	}
	for _, c := range offered {
		if !c.gate.OnlyPrints && slices.ContainsFunc(gates, runsTests) {
			delete(files, c.from.toolchain.title)
		}
	}
	var languages []string
	for language, count := range files {
		hasManifest := slices.ContainsFunc(found, func(d *detection) bool {
			return d.toolchain.title == language && matchesAny(d.file, d.toolchain.inputs...)
		})
		if language != "" && (hasManifest || float64(count) >= minShare*float64(len(source))) {
			languages = append(languages, language)
		}
	}
	slices.Sort(languages)
	return languages
}

// languageOf returns a toolchain's title, a pattern for another language, or "" for a file that others include.
func languageOf(name string) string {
	ext := path.Ext(name)
	if t := toolchainFor(ext); t != nil {
		return t.title
	}
	if _, known := testFilesFor(ext); known {
		return "*" + ext
	}
	return ""
}
