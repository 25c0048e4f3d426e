package kube

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	networking "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

const (
	// A network plugin may take some seconds to learn of a new policy or pod.
	probeTries, probePause = 10, time.Second
	// probeFailures in a row show a closed network, and not a lost packet.
	probeFailures = 3
	probeMemory   = 256 << 20
)

func policyName(owner string) string { return "ralph-box-" + owner }

// seal applies a policy that allows an owner's boxes nothing. Any cluster accepts
// one, and many enforce none, so it is tried too.
func (c *Cluster) seal(ctx context.Context, spec sandbox.Spec) error {
	c.sealing.Lock()
	defer c.sealing.Unlock()
	if c.sealed == spec.Owner {
		return nil
	}
	c.applied = spec.Owner
	err := create(ctx, c.policies("POST"), networking.NetworkPolicy{
		TypeMeta:   meta.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy"},
		ObjectMeta: meta.ObjectMeta{Name: policyName(spec.Owner), Labels: map[string]string{ownerLabel: spec.Owner}},
		Spec: networking.NetworkPolicySpec{
			PodSelector: meta.LabelSelector{MatchLabels: map[string]string{sealedLabel: spec.Owner}},
			PolicyTypes: []networking.PolicyType{networking.PolicyTypeIngress, networking.PolicyTypeEgress},
		},
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return explain("apply a network policy", err)
	}
	if !c.OpenNetwork {
		if err := c.probe(ctx, spec); err != nil {
			return err
		}
	}
	c.sealed = spec.Owner
	return nil
}

// probe has a pod under the policy call one that is not, so that what it tests is
// the way out.
func (c *Cluster) probe(ctx context.Context, spec sandbox.Spec) error {
	spec.Args, spec.Mounts, spec.Limits = []string{"inside", link.ProbeCommand}, mounts.Blind("probe").Mounts, sandbox.Limits{MemoryBytes: probeMemory}
	var pods [2]*Pod
	var errs [2]error
	var starting sync.WaitGroup
	for i, role := range []string{"-listener", "-caller"} {
		own := spec
		own.Name += role
		starting.Go(func() { pods[i], errs[i] = c.start(ctx, own, i == 1) })
	}
	starting.Wait()
	for _, p := range pods {
		if p != nil {
			defer p.Remove() //nolint:errcheck // Close sweeps
			defer context.AfterFunc(ctx, func() { p.Close() })()
		}
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	listener, caller := pods[0], pods[1]
	if reached, err := link.Probe(listener, listener.address); !reached {
		return errors.Join(errors.New("the network's probe does not reach itself, so it can show nothing"), err)
	}
	for tries, failures := 0, 0; tries < probeTries; {
		reached, err := link.Probe(caller, listener.address)
		if failures++; err != nil || !reached && failures == probeFailures {
			return err
		}
		if reached {
			tries, failures = tries+1, 0
			time.Sleep(probePause)
		}
	}
	return problem.Usage("this cluster does not enforce the network policy: one of the run's pods reached another, so a box could reach whatever a pod can").
		WithFix("install a network plugin that enforces policies, such as Calico or Cilium, or accept that with --allow-open-network")
}
