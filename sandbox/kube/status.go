package kube

import (
	"context"
	"errors"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	// fateTimeout is how long a node has to say what became of a pod.
	fateTimeout = 5 * time.Second
	carryOn     = "run again to carry on"
)

var pullFailures = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}

func isRunning(containers []core.ContainerStatus) bool {
	return len(containers) > 0 && containers[0].State.Running != nil
}

// await returns when the pod is as wanted, or never can be.
func (p *Pod) await(ctx context.Context, isWanted func(core.PodStatus) bool) (core.PodStatus, error) {
	began := time.Now()
	for pause := 100 * time.Millisecond; ; pause = min(pause+pause/8, time.Second) {
		pod, err := read[core.Pod](ctx, p.cluster.pods("GET", p.Name))
		switch {
		case apierrors.IsNotFound(err):
			return pod.Status, problem.Failure("the pod %s was deleted or evicted", p.Name).WithFix(carryOn)
		case apierrors.IsForbidden(err):
			return pod.Status, explain("read a pod", err)
		case err != nil: // the next try may get through
		case isWanted(pod.Status):
			return pod.Status, nil
		default:
			if err := p.mishap(pod, time.Since(began) > p.cluster.patience); err != nil {
				return pod.Status, err
			}
		}
		select {
		case <-ctx.Done():
			return pod.Status, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// mishap names what has ended a pod or keeps it from starting, if anything has.
func (p *Pod) mishap(pod core.Pod, isOverdue bool) error {
	failure := func(what, detail, fix string) error {
		return problem.Failure("the pod %s %s: %s", p.Name, what, text.Line(detail, 500)).WithFix("%s", fix)
	}
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Type == core.DisruptionTarget && c.Status == core.ConditionTrue:
			return failure("was evicted", c.Message, carryOn)
		case c.Type == core.PodScheduled && c.Reason == core.PodReasonUnschedulable && isOverdue:
			return failure("is unschedulable", c.Message, "lower --memory, --cpus or --parallel, or give the cluster more room")
		}
	}
	switch {
	case pod.Status.Reason == "Evicted":
		return failure("was evicted", pod.Status.Message, carryOn)
	case pod.Status.Reason == "DeadlineExceeded":
		return failure("reached its deadline", pod.Status.Message, carryOn)
	case pod.DeletionTimestamp != nil:
		return problem.Failure("the pod %s was deleted", p.Name).WithFix(carryOn)
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, ended := c.State.Waiting, c.State.Terminated; {
		case waiting != nil && slices.Contains(pullFailures, waiting.Reason):
			return failure("cannot pull its image", waiting.Message, "push one that the cluster can reach with `ralph-box image build --push REF`")
		case waiting != nil && waiting.Reason == "CreateContainerConfigError":
			return failure("cannot be created", waiting.Message, "see `kubectl get events`")
		case ended != nil && ended.Reason == "OOMKilled":
			return failure("ran out of memory", "its limit is "+pod.Spec.Containers[0].Resources.Limits.Memory().String(), "raise --memory")
		case ended != nil && c.Name == guestContainer && ended.ExitCode != 0:
			return failure("did not start", ended.Message, "check that the image has git and sh")
		case ended != nil && c.Name == boxContainer:
			p.code = int(ended.ExitCode)
			return errEnded
		}
	}
	if pod.Status.Phase == core.PodFailed {
		return failure("has failed", pod.Status.Reason+" "+pod.Status.Message, carryOn)
	}
	return nil
}

var errEnded = problem.Failure("the pod's program ended as soon as it began").WithFix("check that the nodes have the API server's kind of CPU")

// Fate is for a pod whose link has broken, before it is removed. It returns what
// the cluster did to it, or nil.
func (p *Pod) Fate(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, fateTimeout)
	defer cancel()
	if _, err := p.await(brief, func(core.PodStatus) bool { return false }); brief.Err() == nil && !errors.Is(err, errEnded) {
		return err
	}
	return nil
}
