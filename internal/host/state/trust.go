package state

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

const trustFile = "trusted"

// Trusts reports whether the user has approved each of a project's requests,
// word for word.
func (p Project) Trusts(requests []string) bool {
	file, _ := p.Read(trustFile)
	approved := strings.Fields(string(file.Data))
	return !slices.ContainsFunc(digests(requests), func(digest string) bool { return !slices.Contains(approved, digest) })
}

// Trust approves these requests, and no earlier ones.
func (p Project) Trust(requests []string) error {
	if err := Make(p.Dir); err != nil {
		return err
	}
	return p.Write(folder.File{Name: trustFile, Data: []byte(strings.Join(digests(requests), "\n") + "\n")})
}

func digests(requests []string) []string {
	sums := make([]string, len(requests))
	for i, request := range requests {
		sums[i] = fmt.Sprintf("%x", sha256.Sum256([]byte(request)))
	}
	return sums
}
