package kube

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"io"
	"os"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ralph-box/ralph-box/images"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/mounts"
	"github.com/ralph-box/ralph-box/sandbox"
)

const (
	ownerLabel  = "ralph-box.project"
	sealedLabel = "ralph-box.sealed" // the policy selects by it

	boxContainer, guestContainer = "box", "guest"
	guestDir                     = "/.ralph-box/bin"

	user            = 1000 // a restricted pod may not be root's, whoever owns the project
	defaultMemory   = 4 << 30
	defaultCPUs     = 0.25 // to ask for; there is no limit unless the user sets one
	defaultDeadline = 24 * time.Hour
)

// account gives the pod's user a name and a home. Many tools fail without them.
const (
	userID  = "1000"
	account = link.UserName + ":x:" + userID + ":" + userID + "::" + link.Home + ":/bin/sh"
)

// receiveGuest also writes the box's /etc/passwd. It takes the image's own ralph-box if that is the same, and else reads it
// from the host. Its exit code is the acknowledgement. Git is the one program with a
// checksum that every image has.
const receiveGuest = `cd ` + guestDir + `
is_right() { [ "$(git hash-object --no-filters "$1" 2>/dev/null)" = "$0" ]; }
{ grep -v '^[^:]*:[^:]*:` + userID + `:' /etc/passwd; echo '` + account + `'; } >passwd
command -v git >/dev/null || { echo "the image has no git" >&2; exit 1; }
if is_right ` + images.GuestPath + `; then
	cp ` + images.GuestPath + ` ralph-box
else
	exec 3<&0
	cat <&3 >ralph-box & reader=$!
	{ sleep 600; kill $reader; } &
	wait $reader && is_right ralph-box || { echo "ralph-box did not arrive whole" >&2; exit 1; }
fi
chmod 555 ralph-box`

func blobID(program string) (string, error) {
	f, err := os.Open(program)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

func resources(l sandbox.Limits) core.ResourceRequirements {
	memory := *resource.NewQuantity(l.MemoryBytes, resource.BinarySI)
	cpus := *resource.NewMilliQuantity(int64(1000*cmp.Or(l.CPUs, defaultCPUs)), resource.DecimalSI)
	r := core.ResourceRequirements{
		Requests: core.ResourceList{core.ResourceMemory: memory, core.ResourceCPU: cpus},
		Limits:   core.ResourceList{core.ResourceMemory: memory},
	}
	if l.CPUs > 0 {
		r.Limits[core.ResourceCPU] = cpus
	}
	return r
}

// manifest meets the restricted level of Pod Security.
func (c *Cluster) manifest(spec sandbox.Spec, guestID string, sealed bool) core.Pod {
	box := core.Container{
		Name: boxContainer, Image: spec.Image, WorkingDir: mounts.Workspace,
		Command: []string{guestDir + "/ralph-box"}, Args: spec.Args, Env: []core.EnvVar{{Name: link.AwaitVariable, Value: "1"}},
		Stdin: true, StdinOnce: true, // the guest reads end-of-file when the host has gone
		Resources: resources(spec.Limits),
		SecurityContext: &core.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &core.Capabilities{Drop: []core.Capability{"ALL"}},
		},
	}
	receiver := box
	receiver.Name, receiver.Command, receiver.Args, receiver.Env = guestContainer, []string{"sh", "-c", receiveGuest, guestID}, nil, nil
	receiver.WorkingDir, receiver.TerminationMessagePolicy = guestDir, core.TerminationMessageFallbackToLogsOnError

	var volumes []core.Volume
	add := func(target string, readOnly bool, space core.EmptyDirVolumeSource) core.VolumeMount {
		mount := core.VolumeMount{Name: fmt.Sprint("space-", len(volumes)), MountPath: target, ReadOnly: readOnly}
		volumes = append(volumes, core.Volume{Name: mount.Name, VolumeSource: core.VolumeSource{EmptyDir: &space}})
		box.VolumeMounts = append(box.VolumeMounts, mount)
		return mount
	}
	receiver.VolumeMounts = []core.VolumeMount{{Name: add(guestDir, true, core.EmptyDirVolumeSource{}).Name, MountPath: guestDir}}
	box.VolumeMounts = append(box.VolumeMounts, core.VolumeMount{
		Name: receiver.VolumeMounts[0].Name, SubPath: "passwd", MountPath: "/etc/passwd", ReadOnly: true,
	})
	add("/dev/shm", false, core.EmptyDirVolumeSource{Medium: core.StorageMediumMemory, SizeLimit: resource.NewQuantity(1<<30, resource.BinarySI)})
	for _, m := range spec.Mounts {
		add(m.Target, false, core.EmptyDirVolumeSource{})
	}

	pod := core.Pod{
		TypeMeta:   meta.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: meta.ObjectMeta{Name: spec.Name, Labels: map[string]string{ownerLabel: spec.Owner}},
		Spec: core.PodSpec{
			InitContainers: []core.Container{receiver}, Containers: []core.Container{box}, Volumes: volumes,
			Hostname: "ralph-box", RestartPolicy: core.RestartPolicyNever,
			NodeSelector:                 map[string]string{core.LabelOSStable: "linux", core.LabelArchStable: c.Arch()},
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			ActiveDeadlineSeconds:         new(int64(cmp.Or(c.Deadline, defaultDeadline).Seconds())),
			TerminationGracePeriodSeconds: new(int64(1)), // the guest takes no signal
			SecurityContext: &core.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(user)), RunAsGroup: new(int64(user)),
				SeccompProfile: &core.SeccompProfile{Type: core.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	if sealed {
		pod.Labels[sealedLabel] = spec.Owner
	}
	if spec.Runtime != "" {
		pod.Spec.RuntimeClassName = &spec.Runtime
	}
	return pod
}
