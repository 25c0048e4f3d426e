package box

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/problem"
	"github.com/ralph-box/ralph-box/internal/host/command"
	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/registry"
)

// maxRegistries is more than the tools of any image name.
const maxRegistries = 32

// A network is the proxy through which a command's boxes reach package registries and allowed hosts.
// It is safe for concurrent use.
type network struct {
	cmd   *command.Command
	proxy *proxy.Proxy

	mu sync.Mutex
	// answer is what the first box was told of its registries. Later boxes get the same.
	answer *link.RegistryAccess
}

// openNetwork is for containers only. Without one, any local user could reach the proxy.
func openNetwork(cmd *command.Command, moreHosts []string) (*network, error) {
	p, err := proxy.New(proxy.Options{
		Mode:    cmd.Config.Network,
		Allow:   slices.Concat(cmd.Config.AllowHosts, moreHosts),
		Refused: func(refusal proxy.Refusal) { cmd.Emit(event.HostRefused{Host: refusal.Host, Why: refusal.Why}) },
	})
	if err != nil {
		return nil, err
	}
	return &network{cmd: cmd, proxy: p}, nil
}

// handle answers the call by which a box names the registries that its image's tools use. The host
// believes the first box only, and that one calls before it has run anything of the project's.
// handle reports whether the box must ask its tools, since the host does not know their answer.
func (n *network) handle(server *link.Server, image string) (mustAsk bool) {
	cached, isCached := n.readCache(image)
	n.mu.Lock()
	mustAsk = n.answer == nil && !isCached
	n.mu.Unlock()

	link.ReportRegistries.Handle(server, func(named []registry.Registry) (link.RegistryAccess, error) {
		if len(named) > maxRegistries {
			return link.RegistryAccess{}, n.cmd.EndOn(errors.New("the box named its registries out of turn"))
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		switch {
		case n.answer != nil:
		case mustAsk:
			n.writeCache(image, named)
			n.answer = n.allowRegistries(named)
		default:
			n.answer = n.allowRegistries(cached)
		}
		return *n.answer, nil
	})
	return mustAsk
}

// allowRegistries lets boxes reach the image's default registries, and those that the user's own tools
// use for the same ecosystems.
func (n *network) allowRegistries(defaults []registry.Registry) *link.RegistryAccess {
	var ecosystems []registry.Ecosystem
	for _, known := range defaults {
		ecosystems = append(ecosystems, known.Ecosystem)
	}
	slices.Sort(ecosystems)
	ecosystems = slices.Compact(ecosystems)
	users := registry.OnHost(n.cmd.Ctx, os.Environ(), ecosystems)
	n.proxy.AddRegistries(users, true)
	n.proxy.AddRegistries(defaults, false)
	n.cmd.Secrets.Add(n.proxy.Secrets()...)
	return &link.RegistryAccess{
		Ecosystems:   ecosystems,
		Registries:   users,
		Certificates: slices.Concat(n.proxy.Certificate(), proxy.HostCertificates()),
	}
}

// cacheName is where the answer of an image's tools is kept, since asking them takes a second or two.
// It is "" for an image that the user names, whose tag says nothing of its content.
func (n *network) cacheName(image string) string {
	if n.cmd.Config.Image.Ref != "" {
		return ""
	}
	return fmt.Sprintf("registries/%.8x.json", sha256.Sum256([]byte(n.cmd.Version+"\n"+image)))
}

func (n *network) readCache(image string) (cached []registry.Registry, ok bool) {
	name := n.cacheName(image)
	if name == "" || n.cmd.Config.Rebuild {
		return nil, false
	}
	file, err := n.cmd.StateRoot.Read(name)
	if err != nil || json.Unmarshal(file.Data, &cached) != nil {
		return nil, false
	}
	return cached, true
}

func (n *network) writeCache(image string, named []registry.Registry) {
	if name := n.cacheName(image); name != "" {
		data, _ := json.Marshal(named)
		_ = n.cmd.StateRoot.Write(folder.File{Name: name, Data: data}) // or the next run asks again
	}
}

// publishPorts opens the box's ports on the host's loopback, until the session closes its listeners.
func (s *Session) publishPorts() error {
	for _, port := range s.cmd.Config.Publish {
		listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port.Host)))
		if err != nil {
			return problem.Usage("port %d cannot be published: %v", port.Host, err).
				WithFix("stop what has it, or choose another on the host with --publish OTHER:%d", port.Box)
		}
		s.listeners = append(s.listeners, listener)
		s.Go(func() { s.Publish(listener, port.Box) })
		s.cmd.Infof("The box's port %d is at http://%s", port.Box, listener.Addr())
	}
	return nil
}
