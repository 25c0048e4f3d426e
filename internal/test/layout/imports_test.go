// Package layout tests that the folders keep to their sides of the wall.
package layout

import (
	"slices"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const module = "github.com/ralph-box/ralph-box/"

var (
	base   = []string{"internal/base"}
	shared = append([]string{"internal/shared"}, base...)
	// engines are the folders that give a box its container, its image and its mounts.
	engines = []string{"sandbox", "images", "mounts"}
)

// mayReach lists, for each folder, all of this module that it may link, even indirectly.
// Only cmd and the tests bring the two sides together.
var mayReach = map[string][]string{
	"internal/base":   base,
	"internal/shared": shared,
	"loop":            append([]string{"loop"}, shared...),
	"scripts":         shared,
	"sandbox":         slices.Concat(engines, shared),
	"images":          slices.Concat(engines, shared),
	"mounts":          append([]string{"mounts"}, shared...),
	"internal/host":   slices.Concat([]string{"internal/host"}, engines, shared),
	"cmd":             slices.Concat([]string{"cmd", "loop", "internal/host"}, engines, shared),
}

// engineClients are the libraries that can start a container. The box has no use for them.
var engineClients = []string{"github.com/docker/docker", "github.com/docker/cli", "k8s.io"}

func isBelow(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

// folderOf returns the key of mayReach that a package lies below, or "".
func folderOf(path string) string {
	for folder := range mayReach {
		if isBelow(path, folder) {
			return folder
		}
	}
	return ""
}

func TestEachFolderKeepsToItsSide(t *testing.T) {
	for line := range strings.Lines(Sh(t, "../../..", `go list -f '{{.ImportPath}} {{join .Deps " "}}' ./...`)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], module)
		if isBelow(from, "internal/test") {
			continue
		}
		folder := folderOf(from)
		if folder == "" {
			t.Errorf("%s is in a folder that has no rule", from)
		}
		for _, path := range paths[1:] {
			to, isOurs := strings.CutPrefix(path, module)
			if isOurs && !isBelow(to, mayReach[folder]...) {
				t.Errorf("%s links %s, but %s may link only %s", from, to, folder, mayReach[folder])
			}
			if isBelow(from, "loop", "internal/shared", "internal/base") && isBelow(to, engineClients...) {
				t.Errorf("%s links the engine client %s", from, to)
			}
		}
	}
}

func TestBaseKnowsNothingOfTheProduct(t *testing.T) {
	const search = `grep -rin ralph --include='*.go' --exclude='*_test.go' . | grep -v '"` + module + `' || true`
	Equal(t, "mentions of the product", Sh(t, "../../base", search), "")
}
