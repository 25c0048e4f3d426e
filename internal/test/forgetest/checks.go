package forgetest

import (
	"cmp"
	"slices"
)

// A CheckState is how a job stands.
type CheckState int

// The states of a job.
const (
	CheckPending CheckState = iota
	CheckPassed
	CheckFailed
	CheckCancelled
	CheckManual // it waits for a person on GitLab, and is skipped on GitHub
)

// A Reporter is what tells the forge of a job.
type Reporter int

// The reporters. On GitLab, the jobs of the last two count for the pipeline but are not among its own.
const (
	OwnCI     Reporter = iota
	OtherApp           // with a check run
	StatusAPI          // with a commit status
)

// A Job is one check on a commit.
type Job struct {
	Name  string
	State CheckState
	// Log is what it has printed. For another reporter than OwnCI, it is what that says of the job.
	Log string
	// Workflow is its workflow on GitHub, and the source of its pipeline on GitLab. It is "push" if empty.
	Workflow string
	// Run tells apart the times that the workflow was started for the commit.
	Run        int
	Reporter   Reporter
	MayFail    bool
	LogExpired bool
}

type job struct {
	Job
	id        int
	isRetried bool
}

// A pipeline is one run of a workflow. On GitHub it is a check suite.
type pipeline struct {
	id                       int
	branch, commit, workflow string
	run                      int
	jobs                     []*job
}

// SetCheck sets the result of a job on a branch's present tip.
func (s *Server) SetCheck(branch, name string, state CheckState, log string) {
	s.SetJob(branch, Job{Name: name, State: state, Log: log})
}

// SetJob is SetCheck with all that a job can have. If that run of the workflow has had the job, this is another try.
func (s *Server) SetJob(branch string, set Job) {
	defer s.lock()()
	s.tick()
	commit, workflow := s.Tip(branch), cmp.Or(set.Workflow, "push")
	if commit == "" {
		s.t.Errorf("the forge has no branch %s", branch)
	}
	p := find(s.pipelines, func(p *pipeline) bool {
		return p.branch == branch && p.commit == commit && p.workflow == workflow && p.run == set.Run
	})
	if p == nil {
		p = &pipeline{id: s.newID(), branch: branch, commit: commit, workflow: workflow, run: set.Run}
		s.pipelines = append(s.pipelines, p)
	}
	for _, earlier := range p.jobs {
		earlier.isRetried = earlier.isRetried || earlier.Name == set.Name
	}
	p.jobs = append(p.jobs, &job{Job: set, id: s.newID()})
}

// latest returns the last try of each job.
func (p *pipeline) latest() []*job {
	return slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return j.isRetried })
}

// findJob returns a job of the forge's own CI, or nil.
func (s *Server) findJob(id int) *job {
	for _, p := range s.pipelines {
		if found := find(p.jobs, func(j *job) bool { return j.id == id && j.Reporter == OwnCI }); found != nil {
			return found
		}
	}
	return nil
}
