package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/config"
	"github.com/ralph-box/ralph-box/internal/shared/event"
	"github.com/ralph-box/ralph-box/sandbox"
)

const (
	readyTimeout = 2 * time.Minute
	readyPause   = 100 * time.Millisecond
)

// startServices returns when each of a box's services is ready.
func (r *run) startServices(s *session) error {
	b, sealed := s.box.(*sandbox.Box)
	if !sealed {
		if len(r.Config.Services) > 0 {
			r.noticef(event.Warning, "Services need an engine, so under --engine none they must be running already")
		}
		return nil
	}
	sidecars := make([]*sandbox.Sidecar, len(r.Config.Services))
	for i, service := range r.Config.Services {
		var err error
		sidecars[i], err = b.StartService(r.lasting, sandbox.Service{Name: service.Name, Image: service.Image, Command: service.Command, Env: service.Env})
		if err != nil {
			return err
		}
	}
	for i, service := range r.Config.Services {
		if err := r.awaitService(s, service, sidecars[i]); err != nil {
			return err
		}
		r.noticef(event.Info, "The service %s is ready", service.Name)
	}
	return nil
}

func (r *run) awaitService(s *session, service config.Service, sidecar *sandbox.Sidecar) error {
	ctx, cancel := context.WithTimeout(r.stopping, readyTimeout)
	defer cancel()
	ports := sidecar.Ports()
	if service.Port != 0 {
		ports = []int{service.Port}
	}
	isReady := func() bool {
		if service.Ready != "" {
			code, err := sidecar.Exec(ctx, []string{"sh", "-c", service.Ready})
			return err == nil && code == 0
		}
		// An image may expose ports that it opens only in a cluster.
		return len(ports) == 0 || slices.ContainsFunc(ports, func(port int) bool {
			conn, err := s.Dial(port)
			return err == nil && conn.Close() == nil
		})
	}
	failed := func(how string) error {
		said := strings.TrimSpace(string(r.secrets.Mask([]byte(sidecar.Output()))))
		return &event.Ending{
			Reason:  event.WrongUse,
			Message: strings.TrimSuffix(fmt.Sprintf("the service %s %s:\n%s", service.Name, how, text.Trim(said, 1000)), ":\n"),
			Fix:     "correct its env, command, port or ready under services: in .ralph/config.yaml",
		}
	}
	for !isReady() {
		select {
		case <-sidecar.Ended():
			return failed("ended before it was ready")
		case <-ctx.Done():
			return failed(fmt.Sprintf("was not ready after %v", readyTimeout))
		case <-time.After(readyPause):
		}
	}
	return nil
}
