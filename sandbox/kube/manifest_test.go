package kube

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/ralph-box/ralph-box/internal/test/testkit"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

func TestOnlyTheInitContainerCanWriteTheGuest(t *testing.T) {
	spec := sandbox.Spec{Mounts: []mounts.Mount{{Volume: "checkout", Target: mounts.Workspace}}}
	pod := new(Cluster).manifest(spec, "id", true)
	var got strings.Builder
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		Equal(t, c.Name+" has a read-only root", *c.SecurityContext.ReadOnlyRootFilesystem, true)
		for _, m := range c.VolumeMounts {
			fmt.Fprintln(&got, c.Name, m.Name, m.MountPath, "read-only:", m.ReadOnly)
		}
	}
	Equal(t, "mounts", got.String(), `guest space-0 /.ralph-box/bin read-only: false
box space-0 /.ralph-box/bin read-only: true
box space-0 /etc/passwd read-only: true
box space-1 /dev/shm read-only: false
box space-2 /workspace read-only: false
`)
}

func TestOnlyASealedPodIsUnderThePolicy(t *testing.T) {
	spec := sandbox.Spec{Owner: "run"}
	Equal(t, "sealed", new(Cluster).manifest(spec, "id", true).Labels[sealedLabel], "run")
	Equal(t, "not sealed", new(Cluster).manifest(spec, "id", false).Labels[sealedLabel], "")
}
