package validate

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/steering"
)

// Commands checks the annotations that steer a run, where they differ from those before, which are nil at
// creation. It warns of one that names another run than the present one, which is "" if there is none.
func Commands(before, after map[string]string, run string) (errs field.ErrorList, warnings []string) {
	commands := steering.CommandsIn(after)
	paused, given := after[refit.PausedAnnotation]
	wasPaused, wasGiven := before[refit.PausedAnnotation]
	if given && (!wasGiven || paused != wasPaused) && paused != "true" && paused != "false" {
		errs = append(
			errs,
			field.Invalid(
				field.NewPath("metadata", "annotations").Key(refit.PausedAnnotation),
				paused,
				`must be "true" or "false"`,
			),
		)
	}
	text := after[refit.UndoAnnotation]
	if _, valid := steering.ParseUndo(text); !valid && text != "" && text != before[refit.UndoAnnotation] {
		errs = append(
			errs,
			field.Invalid(
				field.NewPath("metadata", "annotations").Key(refit.UndoAnnotation),
				text,
				"must be "+steering.UndoFormat+", as kubectl refit undo writes it",
			),
		)
	}
	_, retriesUndo := steering.ParseUndo(commands.Retry)
	for _, command := range [][2]string{
		{refit.ApproveAnnotation, commands.Approve}, {refit.AbortAnnotation, commands.Abort},
		{refit.PromoteAnnotation, commands.Promote}, {refit.RetryAnnotation, commands.Retry},
	} {
		switch key, named := command[0], command[1]; {
		case after[key] == before[key] || after[key] == "" || (key == refit.RetryAnnotation && retriesUndo):
		case key == refit.ApproveAnnotation && commands.Step == 0:
			errs = append(
				errs,
				field.Invalid(
					field.NewPath("metadata", "annotations").Key(key),
					after[key],
					"must be <run>/<step>, as the rollout's status gives it",
				),
			)
		case named != run && run == "":
			warnings = append(warnings, key+" does nothing: there is no run")
		case named != run:
			warnings = append(warnings, key+" does nothing: the present run is "+run)
		}
	}
	return errs, warnings
}
