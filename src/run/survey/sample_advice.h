/* Warns where the sample's thickness does not suit the cleaning steps, or the field. */
#ifndef RUN_SURVEY_SAMPLE_ADVICE_H
#define RUN_SURVEY_SAMPLE_ADVICE_H

#include "run/survey/values.h"
#include "tomo/method/method.h"
#include "tomo/prepare/preparation.h"

void sample_advice_warn(struct observer *observer, const struct value_findings *values,
                        const struct preparation *steps, const struct method_setup *setup);

#endif
