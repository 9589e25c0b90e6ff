package warn

import (
	"fmt"
	"slices"
	"time"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
)

func byStrategy(analysis *flagger.Analysis) []router.Ignored {
	matches := len(analysis.Match) > 0
	weighted := analysis.StepWeight > 0 || len(analysis.StepWeights) > 0
	abTest := matches && analysis.Iterations > 0
	return slices.Concat(
		when(analysis.MaxWeight > 0 && analysis.StepWeight == 0, "spec.analysis.maxWeight", "it limits only stepWeight"),
		// In a weighted run, the weights apply to the requests that match.
		when(matches && !abTest && !weighted, "spec.analysis.match",
			"an A/B run needs iterations, and without them the canary gets no request during the analysis"),
		router.Ignore("spec.analysis", "an A/B run gives the canary all the requests that match, or none",
			router.Field{Name: "mirror", Set: abTest && analysis.Mirror},
			router.Field{Name: "stepWeightPromotion", Set: abTest && analysis.StepWeightPromotion > 0},
		),
		when(analysis.MirrorWeight > 0 && (abTest || !analysis.Mirror), "spec.analysis.mirrorWeight", "nothing is mirrored"),
		when(analysis.Threshold < 0, "spec.analysis.threshold", "the lowest is 1"),
	)
}

const zeroIsDefault = "zero stands for the default"

func inTiming(analysis *flagger.Analysis, minInterval time.Duration) []router.Ignored {
	const path = "spec.analysis.interval"
	interval, err := time.ParseDuration(analysis.Interval)
	tooShort := fmt.Sprintf("no interval is shorter than canary-analyzer's --min-interval, %s", minInterval)
	return slices.Concat(
		when(isZero(analysis.Interval), path, zeroIsDefault),
		when(err == nil && interval < minInterval, path, tooShort),
	)
}

func isZero(text string) bool {
	duration, err := time.ParseDuration(text)
	return err == nil && duration == 0
}

func inMetrics(spec *flagger.CanarySpec) (ignored []router.Ignored) {
	usesServer := false
	for i, metric := range spec.Analysis.Metrics {
		usesServer = usesServer || metric.Builtin() || metric.Query != ""
		path := fmt.Sprintf("spec.analysis.metrics[%d].", i)
		ignored = slices.Concat(ignored,
			when(isZero(metric.Interval), path+"interval", zeroIsDefault),
			when(metric.Threshold != nil && metric.ThresholdRange != nil, path+"threshold", "thresholdRange replaces it"),
			when(len(metric.TemplateVariables) > 0 && metric.TemplateRef == nil && metric.Query == "",
				path+"templateVariables", "a built-in metric has no variables"),
		)
	}
	return slices.Concat(ignored,
		when(spec.MetricsServer != "" && !usesServer, "spec.metricsServer", "no metric is built in or has its own query"))
}

func inWebhooks(webhooks []flagger.Webhook) (ignored []router.Ignored) {
	confirming := []flagger.HookType{flagger.ConfirmRollout, flagger.ConfirmTrafficIncrease, flagger.ConfirmPromotion}
	for i, webhook := range webhooks {
		path := fmt.Sprintf("spec.analysis.webhooks[%d].", i)
		ignored = slices.Concat(ignored,
			when(isZero(webhook.Timeout), path+"timeout", zeroIsDefault),
			when(webhook.MuteAlert && !slices.Contains(confirming, webhook.Type),
				path+"muteAlert", "it mutes only the refusal of a confirm webhook"),
		)
	}
	return ignored
}
