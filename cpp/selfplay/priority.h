#pragma once

namespace polygames {

// Lets the calling thread give way to the learner and the channel's servers, which others wait on.
void lower_priority();

}  // namespace polygames
