package kube

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

// The guest here is not the image's, so it goes over the attach stream.
const hungryGuest = `#!/bin/sh
while printf '?' && ! timeout 0.1 head -c 1 >/dev/null; do :; done; printf '!'
read -r order
[ "$order" != eat ] || exec tail /dev/zero
sleep 600
`

func TestKubernetesNamesAPodsFate(t *testing.T) {
	if os.Getenv("RALPH_TEST_KUBERNETES") == "" {
		t.Skip("scripts/test --all runs this")
	}
	c, err := Connect(t.Context(), Options{OpenNetwork: true})
	Must(t, err)
	defer func() { Must(t, c.Close()) }()
	c.patience = time.Second
	guest := filepath.Join(t.TempDir(), "guest")
	Must(t, os.WriteFile(guest, []byte(hungryGuest), 0o755))
	start := func(name string, limits sandbox.Limits) (*Pod, error) {
		return c.Start(t.Context(), sandbox.Spec{
			Name: name, Owner: "fates", Image: os.Getenv("RALPH_TEST_IMAGE"), Guest: guest, Limits: limits, Mounts: mounts.Blind(name).Mounts,
		})
	}
	fateOf := func(p *Pod) string {
		defer p.Remove() //nolint:errcheck // Close sweeps
		_, _ = p.Read(make([]byte, 1))
		return fmt.Sprint(p.Fate(t.Context()))
	}

	_, err = start("large", sandbox.Limits{CPUs: 999})
	Contains(t, fmt.Sprint(err), "is unschedulable", "Insufficient cpu")

	p, err := start("hungry", sandbox.Limits{MemoryBytes: 64 << 20})
	Must(t, err)
	fmt.Fprintln(p, "eat")
	Contains(t, fateOf(p), "ran out of memory", "64Mi")
}
