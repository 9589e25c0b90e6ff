package controller

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/canaryoptions"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
)

const (
	heartbeat = time.Second
	// crashRestarts is how many make a crash loop. One may be bad luck.
	crashRestarts = 2
)

// report tells the judge of a run that has a Gate, until its GateRun shows how it ended.
func (p *pass) report(ctx context.Context) {
	run, gate := p.decision.Status.Run, p.snapshot.Gate
	if run == nil || run.Gate == "" || gate.Phase.Ended() || p.decision.Plan.Frozen ||
		(run.Outcome != "" && gate.Phase == "") {
		return
	}
	now := p.clock.Now()
	progress := bus.Progress{
		Rollout:     p.ref(),
		SentAt:      now,
		Sequence:    now.UnixMicro(),
		TraceParent: run.TraceParent,
		Target:      p.canary.Spec.TargetRef.Name,
		Pacing:      !run.Passed,
		Run: refit.Run{
			Name:     run.Name,
			Attempt:  run.Attempt,
			Revision: run.Revision,
			Gate:     canaryoptions.Gate(p.key.Namespace, run.Gate),
			Verdict:  gate.Verdict,
		},
	}
	switch run.Outcome {
	case flagger.OutcomeSuperseded:
		progress.Run.Withdrawn = true
	case flagger.OutcomeRejected:
		progress.Run.Overruled, progress.Run.Verdict = true, &refit.Verdict{
			Action:  refit.ActionRollBack,
			Reason:  run.Reason,
			Message: run.Message,
		}
	case flagger.OutcomePromoted:
		progress.Run.Overruled, progress.Run.Verdict = true, &refit.Verdict{
			Action:  refit.ActionPromote,
			Reason:  run.Reason,
			Message: run.Message,
		}
	default:
		p.describePods(&progress, run)
	}
	select {
	case p.gates <- progress:
	default:
	}
	// This is only for sidecar upgrades to wait for, so it may be lost.
	_ = p.bus.SendProgress(ctx, progress)
	p.wakeIn(heartbeat)
}

func (p *pass) describePods(progress *bus.Progress, run *flagger.Run) {
	sample := func(pods []*corev1.Pod) (samples []bus.PodSample) {
		for _, pod := range pods[:min(len(pods), bus.SampleSize)] {
			samples = append(samples, p.sample(pod, run))
		}
		return samples
	}
	progress.Stable, progress.Health.Stable = sample(p.stable), health(p.stable, run.StartedAt.Time)
	// Until then, some of the target's pods may be of an earlier revision.
	if run.Stage == flagger.StageAnalysing {
		progress.Candidates, progress.Health.Candidate = sample(p.candidates), health(p.candidates, run.StartedAt.Time)
		progress.Total, progress.Eligible = int32(len(p.candidates)), int32(len(p.candidates))
	}
}

func (p *pass) sample(pod *corev1.Pod, run *flagger.Run) bus.PodSample {
	target, own := p.canary.Spec.TargetRef, health([]*corev1.Pod{pod}, run.StartedAt.Time)
	sample := bus.PodSample{
		Namespace: pod.Namespace, Name: pod.Name, Workload: pod.Namespace + "/" + target.Kind + "/" + target.Name,
		UpdatedAt: pod.CreationTimestamp.Time, Crashing: own.Crashing > 0,
	}
	if since := podhealth.ReadySince(pod); own.Ready > 0 {
		sample.ReadySince = since
	} else {
		sample.UnreadySince = cmp.Or(since, pod.CreationTimestamp.Time)
	}
	return sample
}

// health counts pods, with the exits that they have had since a time.
func health(pods []*corev1.Pod, since time.Time) (arm refit.ArmHealth) {
	for _, pod := range pods {
		var own refit.ArmHealth
		if podupdate.Available(pod, nil) {
			own.Ready = 1
		}
		for _, status := range pod.Status.ContainerStatuses {
			exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
			if exit == nil || exit.FinishedAt.Time.Before(since) {
				continue
			}
			if own.Restarted = 1; exit.Reason == "OOMKilled" {
				own.OOMKilled = 1
			}
			if !status.Ready && status.RestartCount >= crashRestarts {
				own.Crashing = 1
			}
		}
		arm = refit.ArmHealth{
			Pods: arm.Pods + 1, Ready: arm.Ready + own.Ready, Crashing: arm.Crashing + own.Crashing,
			Restarted: arm.Restarted + own.Restarted, OOMKilled: arm.OOMKilled + own.OOMKilled,
		}
	}
	return arm
}
