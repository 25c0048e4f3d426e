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
	for _, digest := range digests(requests) {
		if !slices.Contains(approved, digest) {
			return false
		}
	}
	return true
}

// Trust records that the user approves these requests. It replaces all earlier approvals.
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
