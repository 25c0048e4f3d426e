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
	// A network plugin may take some seconds to learn of a new policy or pod, so a probe that gets through is repeated.
	probeTries = 10
	probePause = time.Second
	// probeFailures is how many probes in a row must fail to show a closed network, and not just a lost packet.
	probeFailures = 3
	probeMemory   = 256 << 20
)

func policyName(owner string) string { return "ralph-box-" + owner }

// seal applies a network policy that allows an owner's boxes no traffic. Every cluster accepts a policy but many do not
// enforce it, so seal tests it too.
func (c *Cluster) seal(ctx context.Context, spec sandbox.Spec) error {
	c.policyMu.Lock()
	defer c.policyMu.Unlock()
	if c.sealedOwner == spec.Owner {
		return nil
	}
	c.policyOwner = spec.Owner
	err := create(ctx, c.policies("POST"), networking.NetworkPolicy{
		TypeMeta:   meta.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy"},
		ObjectMeta: meta.ObjectMeta{Name: policyName(spec.Owner), Labels: map[string]string{ownerLabel: spec.Owner}},
		Spec: networking.NetworkPolicySpec{
			PodSelector: meta.LabelSelector{MatchLabels: map[string]string{sealedLabel: spec.Owner}},
			PolicyTypes: []networking.PolicyType{networking.PolicyTypeIngress, networking.PolicyTypeEgress},
		},
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return describeError("apply a network policy", err)
	}
	if !c.OpenNetwork {
		if err := c.probe(ctx, spec); err != nil {
			return err
		}
	}
	c.sealedOwner = spec.Owner
	return nil
}

// probe checks that the policy is enforced. A pod under the policy calls one that is not, so that it is outgoing
// traffic that is tested.
func (c *Cluster) probe(ctx context.Context, spec sandbox.Spec) error {
	spec.Args = []string{"inside", link.ProbeCommand}
	spec.Mounts = mounts.Blind("probe").Mounts
	spec.Limits = sandbox.Limits{MemoryBytes: probeMemory}
	listenerSpec := spec
	listenerSpec.Name += "-listener"
	callerSpec := spec
	callerSpec.Name += "-caller"

	var listener, caller *Pod
	var listenerErr, callerErr error
	var starting sync.WaitGroup
	starting.Go(func() { listener, listenerErr = c.start(ctx, listenerSpec, false) })
	starting.Go(func() { caller, callerErr = c.start(ctx, callerSpec, true) })
	starting.Wait()
	for _, p := range []*Pod{listener, caller} {
		if p != nil {
			defer p.Remove() //nolint:errcheck // Cluster.Close removes what is left
			stopWatching := context.AfterFunc(ctx, func() { p.Close() })
			defer stopWatching()
		}
	}
	if err := cmp.Or(listenerErr, callerErr); err != nil {
		return err
	}
	return checkUnreachable(listener, caller)
}

// checkUnreachable returns an error unless the listener can reach itself and the caller cannot reach it.
func checkUnreachable(listener, caller *Pod) error {
	if reached, err := link.Probe(listener, listener.ip); !reached {
		return errors.Join(errors.New("the network's probe does not reach itself, so it can show nothing"), err)
	}
	var successes, failuresInARow int
	for successes < probeTries {
		reached, err := link.Probe(caller, listener.ip)
		if err != nil {
			return err
		}
		if reached {
			successes++
			failuresInARow = 0
			time.Sleep(probePause)
			continue
		}
		failuresInARow++
		if failuresInARow == probeFailures {
			return nil
		}
	}
	return problem.Usage("this cluster does not enforce the network policy: " +
		"one of the run's pods reached another, so a box could reach whatever a pod can").
		WithFix("install a network plugin that enforces policies, such as Calico or Cilium, " +
			"or accept that with --allow-open-network")
}
