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
	sealedLabel = "ralph-box.sealed" // the network policy selects pods by this label

	boxContainer   = "box"
	guestContainer = "guest" // the init container that receives the guest
	guestDir       = "/.ralph-box/bin"

	podUID          = 1000 // a restricted pod may not run as root, whoever owns the project
	defaultMemory   = 4 << 30
	defaultCPUs     = 0.25 // a request only; there is no limit unless the user sets one
	defaultDeadline = 24 * time.Hour
	sharedMemory    = 1 << 30
)

const (
	podUIDText = "1000"
	// passwdEntry gives the pod's user a name and a home folder, without which many tools fail.
	passwdEntry = link.UserName + ":x:" + podUIDText + ":" + podUIDText + "::" + link.Home + ":/bin/sh"
)

// receiveGuest is the init container's script. It writes the box's /etc/passwd, and puts the guest in place: the
// image's own ralph-box if that is the same program, and otherwise the one that the host sends on standard input. $0 is
// the guest's git blob id, because git is the only program with a checksum that every image has. The exit code tells
// the host whether it worked.
const receiveGuest = `cd ` + guestDir + `
is_right() { [ "$(git hash-object --no-filters "$1" 2>/dev/null)" = "$0" ]; }
{ grep -v '^[^:]*:[^:]*:` + podUIDText + `:' /etc/passwd; echo '` + passwdEntry + `'; } >passwd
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

// blobID returns what `git hash-object` prints for a file.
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

// manifest returns the pod for a box. It meets the "restricted" level of Pod Security. sealed puts the pod under its
// owner's network policy.
func (c *Cluster) manifest(spec sandbox.Spec, guestID string, sealed bool) core.Pod {
	volumes, volumeMounts := podVolumes(spec.Mounts)

	receiver := restrictedContainer(guestContainer, spec)
	receiver.Command = []string{"sh", "-c", receiveGuest, guestID}
	receiver.WorkingDir = guestDir
	receiver.VolumeMounts = []core.VolumeMount{{Name: guestVolume, MountPath: guestDir}}
	receiver.TerminationMessagePolicy = core.TerminationMessageFallbackToLogsOnError

	box := restrictedContainer(boxContainer, spec)
	box.Command = []string{guestDir + "/ralph-box"}
	box.Args = spec.Args
	box.Env = []core.EnvVar{{Name: link.AwaitVariable, Value: "1"}}
	box.WorkingDir = mounts.Workspace
	box.VolumeMounts = volumeMounts

	pod := core.Pod{
		TypeMeta:   meta.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: meta.ObjectMeta{Name: spec.Name, Labels: map[string]string{ownerLabel: spec.Owner}},
		Spec: core.PodSpec{
			InitContainers: []core.Container{receiver},
			Containers:     []core.Container{box},
			Volumes:        volumes,
			Hostname:       "ralph-box",
			RestartPolicy:  core.RestartPolicyNever,
			NodeSelector: map[string]string{
				core.LabelOSStable:   "linux",
				core.LabelArchStable: c.Arch(),
			},
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			ActiveDeadlineSeconds:         new(int64(cmp.Or(c.Deadline, defaultDeadline).Seconds())),
			TerminationGracePeriodSeconds: new(int64(1)), // the guest ignores signals
			SecurityContext: &core.PodSecurityContext{
				RunAsNonRoot:   new(true),
				RunAsUser:      new(int64(podUID)),
				RunAsGroup:     new(int64(podUID)),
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

// restrictedContainer returns the settings that both of the pod's containers have.
func restrictedContainer(name string, spec sandbox.Spec) core.Container {
	return core.Container{
		Name:      name,
		Image:     spec.Image,
		Stdin:     true,
		StdinOnce: true, // the guest reads end-of-file when the host has gone
		Resources: resources(spec.Limits),
		SecurityContext: &core.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			ReadOnlyRootFilesystem:   new(true),
			Capabilities:             &core.Capabilities{Drop: []core.Capability{"ALL"}},
		},
	}
}

// A pod's volumes are named by their position. The first holds the guest and the passwd file.
const (
	volumePrefix = "space-"
	guestVolume  = volumePrefix + "0"
)

// podVolumes returns a pod's volumes and the box's mounts of them. Every volume starts empty and ends with the pod.
func podVolumes(wanted []mounts.Mount) ([]core.Volume, []core.VolumeMount) {
	volumes := []core.Volume{
		{Name: guestVolume, VolumeSource: core.VolumeSource{EmptyDir: &core.EmptyDirVolumeSource{}}},
	}
	volumeMounts := []core.VolumeMount{
		{Name: guestVolume, MountPath: guestDir, ReadOnly: true},
		{Name: guestVolume, SubPath: "passwd", MountPath: "/etc/passwd", ReadOnly: true},
	}
	add := func(target string, source core.EmptyDirVolumeSource) {
		name := fmt.Sprint(volumePrefix, len(volumes))
		volumes = append(volumes, core.Volume{Name: name, VolumeSource: core.VolumeSource{EmptyDir: &source}})
		volumeMounts = append(volumeMounts, core.VolumeMount{Name: name, MountPath: target})
	}
	add("/dev/shm", core.EmptyDirVolumeSource{
		Medium:    core.StorageMediumMemory,
		SizeLimit: resource.NewQuantity(sharedMemory, resource.BinarySI),
	})
	for _, m := range wanted {
		add(m.Target, core.EmptyDirVolumeSource{})
	}
	return volumes, volumeMounts
}
