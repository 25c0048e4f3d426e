package config

import (
	"cmp"

	"github.com/ralph-box/ralph-box/internal/host/net/proxy"
)

func (l *loader) engineSettings() []setting {
	return []setting{
		{
			key: "workspace", env: []string{"RALPH_WORKSPACE"}, flag: "workspace", commands: forDrop,
			usage: "`what` becomes of your checkout: with mount it follows the run at the end, and copy " +
				"leaves it alone (default: mount for one local box)",
			value:    into(&l.Workspace, oneOf(WorkspaceAuto, WorkspaceMount, WorkspaceCopy)),
			harmless: func(old *Config) bool { return l.Workspace == old.Workspace || l.Workspace == WorkspaceCopy },
		},
		{
			key: "parallel", env: []string{"RALPH_PARALLEL"}, flag: "parallel",
			usage:    "build up to this `number` of features at once, each in a box of its own",
			value:    into(&l.Parallel, atLeast(1)),
			harmless: func(old *Config) bool { return l.Parallel <= old.Parallel },
		},
		{key: "snapshot_interval", value: into(&l.SnapshotInterval, timeLimit), harmless: always},
		{
			key: "engine", env: []string{"RALPH_ENGINE"}, flag: "engine", commands: ForGates,
			usage: "the engine's `name`: docker (default), kubernetes, or none to run without a container",
			value: into(&l.Engine, oneOf(EngineDocker, EngineKubernetes, EngineNone)),
		},
		{
			key: "namespace", env: []string{"RALPH_NAMESPACE"}, flag: "namespace", commands: forVerify,
			usage: "the Kubernetes `namespace` for the pods (default: the kubeconfig's)",
			value: into(&l.Namespace, word),
		},
		{
			key: "allow_open_network", flag: "allow-open-network", commands: forVerify,
			usage: "go on in a cluster that may not enforce network policies",
			value: into(&l.OpenNetwork, boolean),
		},
		{
			key: "memory", flag: "memory", commands: forBoxes,
			usage: "the box's memory, a `size` such as 4g (default 75% of the engine's)",
			value: binding{write: into(&l.Memory, byteSize).write, show: l.showMemory},
		},
		{
			key: "cpus", flag: "cpus", commands: forBoxes,
			usage:    "the `number` of processors that the box may use, such as 1.5 (default all)",
			value:    into(&l.CPUs, cpuCount),
			harmless: func(old *Config) bool { return old.CPUs == 0 || l.CPUs <= old.CPUs },
		},
		{
			key: "pids", flag: "pids", commands: forBoxes,
			usage:    "the `number` of processes that the box may have (default 4096)",
			value:    into(&l.Processes, atLeast(64)),
			harmless: func(old *Config) bool { return l.Processes <= cmp.Or(old.Processes, 4096) },
		},
		{
			key: "runtime", flag: "runtime", commands: forBoxes,
			usage: "the engine's `runtime` for the box, such as runsc or kata",
			value: into(&l.Runtime, word),
		},
	}
}

func (l *loader) accessSettings() []setting {
	return []setting{
		{
			key: "allow_paths", flag: "allow-path", commaList: true, commands: ForGates,
			usage: "let the agent change this protected `path`, such as .github/workflows, or add it " +
				"though it is over 100 MB; may be repeated",
			value: addTo(&l.AllowPaths, listOf(nonEmpty)),
		},
		{
			key: "network", flag: "network", commands: forBoxes,
			usage:    "the `hosts` that the box may reach besides the model: registries (default), none or open",
			value:    into(&l.Network, oneOf(proxy.Registries, proxy.None, proxy.Open)),
			harmless: func(old *Config) bool { return l.Network == old.Network || l.Network == proxy.None },
		},
		{
			key: "allow_hosts", flag: "allow-host", commaList: true, commands: forBoxes,
			usage: "let the box reach this `host`, or *.domain; may be repeated",
			value: addTo(&l.AllowHosts, listOf(hostPattern)),
		},
		{
			key: "env", flag: "env", repeatable: true, secret: true, commands: forBoxes,
			usage:    "give the box this `variable`: NAME for the host's, or NAME=value; may be repeated",
			value:    binding{write: l.addVariable, show: l.showVariables, adds: true},
			harmless: func(old *Config) bool { return len(l.FromHost) == len(old.FromHost) },
		},
		{
			key: "use_workflow", env: []string{"RALPH_USE_WORKFLOW"},
			value: into(&l.UseWorkflow, boolean), harmless: always,
		},
		{key: "show_files", commaList: true, value: addTo(&l.ShowFiles, listOf(nonEmpty))},
		{
			key: "share_agent_files", env: []string{"RALPH_SHARE_AGENT_FILES"},
			value: into(&l.ShareAgentFiles, boolean), userOnly: true,
		},
		{key: "setup", repeatable: true, value: addTo(&l.Setup, single(nonEmpty)), harmless: always},
		{
			key: "mounts", flag: "mount", repeatable: true, commands: forBoxes,
			usage: "show the box a host path, as `src:dst[:rw]`; may be repeated",
			value: binding{write: l.addMount, show: l.showMounts, adds: true},
		},
		{
			key: "publish", flag: "publish", repeatable: true, commands: forBoxes,
			usage: "open the box's `port` on the host's loopback, or HOST_PORT:BOX_PORT; may be repeated",
			value: binding{write: l.addPort, show: l.showPorts, adds: true},
		},
	}
}

func (l *loader) imageSettings() []setting {
	return []setting{
		{
			key: "image.ref", env: []string{"RALPH_IMAGE"}, flag: "image", commands: forBoxes | ForImage,
			usage: "use this `image` as it is, and build none",
			value: into(&l.Image.Ref, imageRef),
		},
		{key: "image.name", env: []string{"DOCKER_IMAGE_NAME"}, value: into(&l.Image.Name, imageName)},
		{key: "image.base", env: []string{"RALPH_IMAGE_BASE"}, value: into(&l.Image.Base, imageRef)},
		{key: "image.packages", commaList: true, value: into(&l.Image.Packages, listOf(aptPackage))},
		{
			key: "image.versions", env: []string{"RALPH_IMAGE_VERSIONS"}, commaList: true,
			value:    into(&l.Image.Versions, listOf(toolVersion)),
			harmless: always, // a project's .tool-versions can do the same
		},
		{
			key: "image.ca_certs", commaList: true,
			value: binding{write: l.setCACerts, show: show(&l.Image.CACerts)},
		},
		{
			key: "image.network", env: []string{"RALPH_BUILD_NETWORK"}, flag: "build-network",
			commands: forBoxes | ForImage,
			usage:    "the `network` of the image's build steps, such as host",
			value:    into(&l.Image.Network, word),
		},
		{
			env: []string{"REBUILD"}, flag: "rebuild", commands: forBoxes | ForImage,
			usage: "build the image anew, without cached layers",
			value: into(&l.Rebuild, boolean),
		},
	}
}
