// Package kube runs a box as a pod. The link goes over the pod's attach stream, so
// the cluster needs no service, no secret and no way back to the host.
//
// It uses client-go's transport and not its clientset, whose hundreds of types
// would slow the start of every command.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/sandbox"
)

const requestTimeout = 30 * time.Second

// Options are the user's choices.
type Options struct {
	Namespace   string        // empty for the kubeconfig's, or in a cluster the pod's own
	OpenNetwork bool          // do without proof that the network is closed
	Deadline    time.Duration // of each pod
}

// A Cluster is a connection to one namespace. It is safe for concurrent use.
type Cluster struct {
	Options
	config  *rest.Config
	api     *rest.RESTClient
	version version.Info
	// patience is how long a pod may wait for room, which an autoscaler may be making.
	patience time.Duration

	sealing sync.Mutex
	sealed  string // the owner whose policy is in force
	applied string // or is to be removed
}

// Connect finds the cluster as kubectl does, or else the one that this process is in.
func Connect(ctx context.Context, o Options) (_ *Cluster, err error) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler)) // it would write among the run's lines
	c := &Cluster{Options: o, patience: 3 * time.Minute}
	settings := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{})
	usual, _, _ := settings.Namespace()
	c.Namespace = cmp.Or(c.Namespace, usual)
	if c.config, err = settings.ClientConfig(); err == nil {
		scheme := runtime.NewScheme()
		meta.AddToGroupVersion(scheme, core.SchemeGroupVersion) // for its errors
		c.config.NegotiatedSerializer, c.config.WarningHandler = serializer.NewCodecFactory(scheme).WithoutConversion(), rest.NoWarnings{}
		c.config.QPS, c.config.Burst = 100, 200
		c.api, err = rest.UnversionedRESTClientFor(c.config)
	}
	if err != nil {
		return nil, problem.Usage("no cluster is set up: %s", text.Line(err.Error(), 300)).WithFix("set KUBECONFIG, and check `kubectl get pods`")
	}
	if c.version, err = read[version.Info](ctx, c.api.Get().AbsPath("/version")); err != nil {
		return nil, problem.Failure("no cluster answers at %s: %s", c.config.Host, text.Line(err.Error(), 300)).WithFix("check `kubectl get pods`")
	}
	return c, nil
}

func (c *Cluster) String() string {
	return fmt.Sprintf("Kubernetes %s at %s, namespace %s", c.version.GitVersion, c.config.Host, c.Namespace)
}

// Arch is the API server's CPU, to which the pods are pinned: to ask the nodes would
// take a role in the whole cluster.
func (c *Cluster) Arch() string { return strings.TrimPrefix(c.version.Platform, "linux/") }

// Check refuses a limit that a pod cannot have.
func (c *Cluster) Check(l sandbox.Limits, _ string) error {
	if l.Processes != 0 {
		return problem.Usage("a pod has no limit of its own on processes").WithFix("leave out --pids; the kubelet's podPidsLimit sets it")
	}
	return nil
}

func (c *Cluster) pods(verb string, below ...string) *rest.Request {
	return c.api.Verb(verb).AbsPath(append([]string{"/api/v1/namespaces", c.Namespace, "pods"}, below...)...)
}

func (c *Cluster) policies(verb string, below ...string) *rest.Request {
	return c.api.Verb(verb).AbsPath(append([]string{"/apis/networking.k8s.io/v1/namespaces", c.Namespace, "networkpolicies"}, below...)...)
}

func read[T any](ctx context.Context, request *rest.Request) (result T, err error) {
	reply := request.Timeout(requestTimeout).Do(ctx)
	if err := reply.Error(); err != nil {
		return result, err
	}
	data, _ := reply.Raw()
	err = json.Unmarshal(data, &result)
	return result, err
}

// create is not cut short, or there could be an object that nobody knows of.
func create[T any](ctx context.Context, request *rest.Request, object T) error {
	data, err := json.Marshal(object)
	if err == nil {
		_, err = read[T](context.WithoutCancel(ctx), request.SetHeader("Content-Type", "application/json").Body(data))
	}
	return err
}

// remove does not wait for the node: a guest ends itself when its link closes.
func remove(ctx context.Context, request *rest.Request) error {
	err := request.Param("gracePeriodSeconds", "0").Timeout(requestTimeout).Do(context.WithoutCancel(ctx)).Error()
	if apierrors.IsNotFound(err) {
		return nil
	}
	return explain("clear up", err)
}

func explain(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsNotFound(err):
		return problem.Usage("the cluster would not let ralph-box %s: %s", doing, text.Line(err.Error(), 600)).
			WithFix("check --namespace and its quota, and that you have the role in examples/kubernetes/rbac.yaml")
	default:
		return problem.Failure("ralph-box could not %s in the cluster: %s", doing, text.Line(err.Error(), 600)).WithFix("check `kubectl get pods`")
	}
}

// Discard removes the pod of this name, if it is still there.
func (c *Cluster) Discard(ctx context.Context, name string) error {
	return remove(ctx, c.pods("DELETE", name))
}

// Sweep removes an owner's pods, and then its policy.
func (c *Cluster) Sweep(ctx context.Context, owner string) error {
	left, err := read[core.PodList](ctx, c.pods("GET").Param("labelSelector", ownerLabel+"="+owner))
	err = explain("list pods", err)
	for _, pod := range left.Items {
		err = errors.Join(err, c.Discard(ctx, pod.Name))
	}
	if err != nil {
		return err
	}
	return remove(ctx, c.policies("DELETE", policyName(owner)))
}

// Close removes what this connection has made.
func (c *Cluster) Close() error {
	c.sealing.Lock()
	defer c.sealing.Unlock()
	if c.applied == "" {
		return nil
	}
	return c.Sweep(context.Background(), c.applied)
}
