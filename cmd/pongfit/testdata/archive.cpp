// Prints every value of an archive as CSV, through the project's header: archive FILE [lone]
#include <cstdio>

#include "../../../include/pongfit_plogp.hpp"

static void print(const std::string &a, const std::string &b, const pongfit::plogp_model &m) {
    auto value = [&](const char *name, int size, double v) { std::printf("%s,%s,%s,%d,%.17g\n", a.c_str(), b.c_str(), name, size, v); };
    if (m.rows.empty())
        return;
    value("L", -1, m.L);
    for (const pongfit::plogp_row &r : m.rows) {
        value("time", r.size, static_cast<double>(r.time));
        value("rtt", r.size, r.rtt);
        value("rtt_min", r.size, r.rtt_min);
        value("os", r.size, r.os);
        value("os_cnfint", r.size, r.os_cnfint);
        value("os_min", r.size, r.os_min);
        value("or", r.size, r.or_);
        value("or_cnfint", r.size, r.or_cnfint);
        value("or_min", r.size, r.or_min);
        value("g", r.size, r.g);
    }
    for (int size : {3, 5000, 1000000})
        value("one_way", size, m.one_way(size));
}

int main(int argc, char **argv) {
    if (argc > 2) {
        print("", "", pongfit::load_model(argv[1]));
        return 0;
    }
    pongfit::plogp_cluster cluster = pongfit::load_cluster(argv[1]);
    for (const std::string &a : cluster.hosts)
        for (const std::string &b : cluster.hosts)
            if (cluster.index(a) < cluster.index(b))
                print(a, b, cluster.between(b, a));
}
