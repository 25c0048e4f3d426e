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
	// diagnoseTimeout is how long a node has to say what became of a pod.
	diagnoseTimeout = 5 * time.Second
	runAgain        = "run again to carry on"
)

var pullFailures = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}

func isRunning(containers []core.ContainerStatus) bool {
	return len(containers) > 0 && containers[0].State.Running != nil
}

// waitFor polls the pod until its status is as wanted. It returns an error as soon as that can no longer happen.
func (p *Pod) waitFor(ctx context.Context, isWanted func(core.PodStatus) bool) (core.PodStatus, error) {
	began := time.Now()
	for pause := 100 * time.Millisecond; ; pause = min(pause+pause/8, time.Second) {
		pod, err := doJSON[core.Pod](ctx, p.cluster.pods("GET", p.Name))
		switch {
		case apierrors.IsNotFound(err):
			return pod.Status, problem.Failure("the pod %s was deleted or evicted", p.Name).WithFix(runAgain)
		case apierrors.IsForbidden(err):
			return pod.Status, describeError("read a pod", err)
		case err != nil: // the next try may get through
		case isWanted(pod.Status):
			return pod.Status, nil
		default:
			if err := p.checkStatus(pod, time.Since(began) > p.cluster.scheduleTimeout); err != nil {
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

// checkStatus returns what has ended a pod or keeps it from starting, or nil. isOverdue says that the pod has waited
// long enough to be scheduled. If the guest has exited, checkStatus records its exit code.
func (p *Pod) checkStatus(pod core.Pod, isOverdue bool) error {
	failure := func(what, detail, fix string) error {
		return problem.Failure("the pod %s %s: %s", p.Name, what, text.Line(detail, 500)).WithFix("%s", fix)
	}
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Type == core.DisruptionTarget && c.Status == core.ConditionTrue:
			return failure("was evicted", c.Message, runAgain)
		case c.Type == core.PodScheduled && c.Reason == core.PodReasonUnschedulable && isOverdue:
			return failure("is unschedulable", c.Message,
				"lower --memory, --cpus or --parallel, or give the cluster more room")
		}
	}
	switch {
	case pod.Status.Reason == "Evicted":
		return failure("was evicted", pod.Status.Message, runAgain)
	case pod.Status.Reason == "DeadlineExceeded":
		return failure("reached its deadline", pod.Status.Message, runAgain)
	case pod.DeletionTimestamp != nil:
		return problem.Failure("the pod %s was deleted", p.Name).WithFix(runAgain)
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := c.State.Waiting
		ended := c.State.Terminated
		switch {
		case waiting != nil && slices.Contains(pullFailures, waiting.Reason):
			return failure("cannot pull its image", waiting.Message,
				"push one that the cluster can reach with `ralph-box image build --push REF`")
		case waiting != nil && waiting.Reason == "CreateContainerConfigError":
			return failure("cannot be created", waiting.Message, "see `kubectl get events`")
		case ended != nil && ended.Reason == "OOMKilled":
			limit := pod.Spec.Containers[0].Resources.Limits.Memory()
			return failure("ran out of memory", "its limit is "+limit.String(), "raise --memory")
		case ended != nil && c.Name == guestContainer && ended.ExitCode != 0:
			return failure("did not start", ended.Message, "check that the image has git and sh")
		case ended != nil && c.Name == boxContainer:
			p.exitCode = int(ended.ExitCode)
			return errEnded
		}
	}
	if pod.Status.Phase == core.PodFailed {
		return failure("has failed", pod.Status.Reason+" "+pod.Status.Message, runAgain)
	}
	return nil
}

var errEnded = problem.Failure("the pod's program ended as soon as it began").
	WithFix("check that the nodes have the API server's kind of CPU")

// Diagnose returns what the cluster did to a pod whose link has broken, such as evict it, or nil if it did nothing. It
// must be called before the pod is removed.
func (p *Pod) Diagnose(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, diagnoseTimeout)
	defer cancel()
	_, err := p.waitFor(ctx, func(core.PodStatus) bool { return false })
	if ctx.Err() != nil || errors.Is(err, errEnded) {
		return nil
	}
	return err
}
