package validate

import (
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podcount"
)

const (
	maxWeight = 100
	// maxTerms bounds the priority and scatter lists, which are evaluated for every pod of a rollout.
	maxTerms = 64
)

func updateStrategy(path *field.Path, strategy *kruise.UpdateStrategy) field.ErrorList {
	if strategy.Type == kruise.NotUpdate {
		return nil
	}
	errs := concat(
		selector(path.Child("selector"), strategy.Selector),
		podcount.Validate(path.Child("partition"), strategy.Partition, 0),
		podcount.Validate(path.Child("maxUnavailable"), strategy.MaxUnavailable, 1),
		priority(path.Child("priorityStrategy"), strategy.PriorityStrategy),
		scatter(path.Child("scatterStrategy"), strategy.ScatterStrategy))
	if strategy.Selector != nil && strategy.Partition != nil && podcount.Of(*strategy.Partition, 100) > 0 {
		errs = append(
			errs,
			field.Forbidden(path.Child("partition"), "cannot be used with updateStrategy.selector; remove one of them"),
		)
	}
	return errs
}

func priority(path *field.Path, strategy *refit.PriorityStrategy) field.ErrorList {
	switch {
	case strategy == nil:
		return nil
	case len(strategy.WeightPriority) > 0 && len(strategy.OrderPriority) > 0:
		return field.ErrorList{field.Forbidden(path, "give weightPriority or orderPriority, not both")}
	case len(strategy.WeightPriority)+len(strategy.OrderPriority) > maxTerms:
		return field.ErrorList{field.TooMany(path, len(strategy.WeightPriority)+len(strategy.OrderPriority), maxTerms)}
	}
	var errs field.ErrorList
	for i, term := range strategy.WeightPriority {
		at := path.Child("weightPriority").Index(i)
		if term.Weight < 0 || term.Weight > maxWeight {
			errs = append(errs, field.Invalid(at.Child("weight"), term.Weight, "must be from 0 to 100"))
		}
		errs = append(errs, selector(at.Child("matchSelector"), &term.MatchSelector)...)
	}
	for i, term := range strategy.OrderPriority {
		errs = append(errs, labelKey(path.Child("orderPriority").Index(i).Child("orderedKey"), term.OrderedKey)...)
	}
	return errs
}

func scatter(path *field.Path, terms []refit.ScatterTerm) field.ErrorList {
	if len(terms) > maxTerms {
		return field.ErrorList{field.TooMany(path, len(terms), maxTerms)}
	}
	var errs field.ErrorList
	seen := sets.New[refit.ScatterTerm]()
	for i, term := range terms {
		errs = append(errs, labelKey(path.Index(i).Child("key"), term.Key)...)
		if seen.Has(term) {
			errs = append(errs, field.Duplicate(path.Index(i), term.Key+"="+term.Value))
		}
		seen.Insert(term)
	}
	return errs
}

func labelKey(path *field.Path, key string) field.ErrorList {
	if len(validation.IsQualifiedName(key)) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, key, "must be the key of a label")}
}
