// AdPredictor (Graepel et al., 2010): Bayesian probit regression of advert clicks on sparse features.
// Each weight has a Gaussian belief. A batch of impressions is scored against the same beliefs, which are then updated.
// Usage: adpredictor IMPRESSIONS BATCH EPOCHS
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

const int FEATURES = 10;  // such as the advert, its position and the user's region
const int VALUES = 1024;  // that each feature can take
const double BETA = 1.0;  // the standard deviation of the noise on a score

// All of an impression's weights move at once, so full steps would overshoot.
const double DAMPING = 1.0 / FEATURES;

struct Impression {
    int weight[FEATURES];  // the one active weight of each feature
    int click;             // +1 or -1
};

struct Belief {
    double mean, variance;
};

// What an impression says about the mean and the variance of each of its weights.
struct Message {
    double shift, shrink;
};

double normal_pdf(double t) { return std::exp(-0.5 * t * t) / std::sqrt(2 * M_PI); }
double normal_cdf(double t) { return 0.5 * std::erfc(-t / std::sqrt(2.0)); }

// Returns the log loss of the batch.
double score(const Impression *batch, int n, const std::vector<Belief> &beliefs, std::vector<Message> &messages) {
    double loss = 0;
    for (int i = 0; i < n; i++) {
        double mean = 0, variance = BETA * BETA;
        for (int f = 0; f < FEATURES; f++) {
            mean += beliefs[batch[i].weight[f]].mean;
            variance += beliefs[batch[i].weight[f]].variance;
        }
        double deviation = std::sqrt(variance);
        double t = batch[i].click * mean / deviation;
        double likelihood = normal_cdf(t);
        double v = normal_pdf(t) / likelihood;
        double w = v * (v + t);
        messages[i].shift = batch[i].click * v / deviation;
        messages[i].shrink = w / variance;
        loss -= std::log(likelihood);
    }
    return loss;
}

void learn(const Impression *batch, int n, const std::vector<Message> &messages, std::vector<Belief> &beliefs) {
    std::vector<Message> totals(beliefs.size(), Message{0, 0});
    for (int i = 0; i < n; i++) {
        for (int f = 0; f < FEATURES; f++) {
            totals[batch[i].weight[f]].shift += messages[i].shift;
            totals[batch[i].weight[f]].shrink += messages[i].shrink;
        }
    }
    for (size_t k = 0; k < beliefs.size(); k++) {
        beliefs[k].variance /= 1 + beliefs[k].variance * totals[k].shrink;
        beliefs[k].mean += DAMPING * beliefs[k].variance * totals[k].shift;
    }
}

// Impressions whose clicks follow hidden weights.
std::vector<Impression> make_log(int n) {
    std::mt19937 generator(1);
    std::normal_distribution<double> normal;
    std::vector<double> hidden(FEATURES * VALUES);
    for (double &weight : hidden)
        weight = 0.4 * normal(generator);

    std::vector<Impression> impressions(n);
    for (Impression &impression : impressions) {
        double appeal = BETA * normal(generator);
        for (int f = 0; f < FEATURES; f++) {
            impression.weight[f] = f * VALUES + generator() % VALUES;
            appeal += hidden[impression.weight[f]];
        }
        impression.click = appeal > 0 ? 1 : -1;
    }
    return impressions;
}

int main(int argc, char **argv) {
    if (argc != 4 || std::atoi(argv[1]) < 1 || std::atoi(argv[2]) < 1) {
        std::fprintf(stderr, "usage: %s IMPRESSIONS BATCH EPOCHS\n", argv[0]);
        return 2;
    }
    int n = std::atoi(argv[1]), batch = std::atoi(argv[2]), epochs = std::atoi(argv[3]);
    std::vector<Impression> impressions = make_log(n);
    std::vector<Belief> beliefs(FEATURES * VALUES, Belief{0, 1});
    std::vector<Message> messages(batch);

    double loss = 0;
    for (int epoch = 0; epoch < epochs; epoch++) {
        loss = 0;
        for (int first = 0; first < n; first += batch) {
            int count = std::min(batch, n - first);
            loss += score(&impressions[first], count, beliefs, messages);
            learn(&impressions[first], count, messages, beliefs);
        }
    }
    std::printf("log loss %.8f\n", loss / n);
    std::printf("first weight %.8f, variance %.8e\n", beliefs[0].mean, beliefs[0].variance);
    return 0;
}
