// Loads the archives of `pongfit emit boost`. Needs C++11; link with -lboost_serialization.
//
//     pongfit::plogp_cluster cluster = pongfit::load_cluster("plogp.txt");
//     double seconds = cluster.between("n1", "n2").one_way(65536);
#ifndef PONGFIT_PLOGP_HPP
#define PONGFIT_PLOGP_HPP

#include <algorithm>
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/text_iarchive.hpp>
#include <boost/serialization/split_member.hpp>
#include <boost/serialization/vector.hpp>
#include <ctime>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace pongfit {

// What was measured at one size, in seconds. A cnfint is the half-width of the mean's interval.
struct plogp_row {
    int size;
    std::time_t time;
    double rtt, rtt_min, os, os_cnfint, os_min, or_, or_cnfint, or_min, g;
};

// One pair's model. It has the archive layout of CPM's plogp_p2p_model.
struct plogp_model {
    double L = 0;
    std::vector<plogp_row> rows; // by size; none for a pair that was not measured

    double os(double size) const { return at(&plogp_row::os, size); }
    double or_(double size) const { return at(&plogp_row::or_, size); }
    double g(double size) const { return at(&plogp_row::g, size); }
    double one_way(double size) const { return L + g(size); }

    template <class Archive> void load(Archive &archive, unsigned) {
        int count = 0, room = 0;
        archive >> count >> room >> L;
        rows.clear();
        // Row by row, so that a damaged count ends at the file's end and not in a huge allocation.
        for (int i = 0; i < count; i++) {
            plogp_row r;
            archive >> r.size >> r.time >> r.rtt >> r.rtt_min >> r.os >> r.os_cnfint >> r.os_min >> r.or_ >> r.or_cnfint >> r.or_min >> r.g;
            rows.push_back(r);
        }
    }
    BOOST_SERIALIZATION_SPLIT_MEMBER()

  private:
    // Interpolates. Beyond the last size it extends the last two, or if those do not rise keeps the last time per byte.
    double at(double plogp_row::*field, double size) const {
        if (rows.empty())
            throw std::out_of_range("pongfit: this pair was not measured");
        auto above = std::upper_bound(rows.begin(), rows.end(), size, [](double s, const plogp_row &r) { return s < r.size; });
        if (above == rows.begin())
            return rows.front().*field;
        const plogp_row &below = above[-1];
        auto between = [field](const plogp_row &a, const plogp_row &b) { return (b.*field - a.*field) / (b.size - a.size); };
        double slope = above != rows.end() ? between(below, *above) : rows.size() > 1 ? between(above[-2], below) : 0;
        if (above == rows.end() && slope <= 0)
            slope = below.*field / std::max(below.size, 1);
        return below.*field + slope * (size - below.size);
    }
};

// The models of all pairs, in the order 0-1, 0-2, ..., 1-2, ... of the hosts.
struct plogp_cluster {
    std::vector<std::string> hosts;
    std::vector<plogp_model> models;

    const plogp_model &between(std::size_t i, std::size_t j) const {
        if (i > j)
            std::swap(i, j);
        if (i == j || j >= hosts.size())
            throw std::out_of_range("pongfit: no such pair");
        return models.at(i * (2 * hosts.size() - i - 1) / 2 + j - i - 1);
    }
    const plogp_model &between(const std::string &a, const std::string &b) const { return between(index(a), index(b)); }

    std::size_t index(const std::string &host) const {
        return static_cast<std::size_t>(std::find(hosts.begin(), hosts.end(), host) - hosts.begin());
    }
};

namespace detail {
template <class T> void load(const std::string &path, T &value) {
    std::ifstream in(path, std::ios::binary);
    if (!in)
        throw std::runtime_error("pongfit: cannot open " + path);
    if (in.peek() == '2') {
        boost::archive::text_iarchive archive(in);
        archive >> value;
    } else {
        boost::archive::binary_iarchive archive(in);
        archive >> value;
    }
}
} // namespace detail

// Loads an archive written with --pair, text or binary.
inline plogp_model load_model(const std::string &path) {
    plogp_model model;
    detail::load(path, model);
    return model;
}

// Loads an archive of all pairs, text or binary, and the list of hosts in PATH.hosts.
inline plogp_cluster load_cluster(const std::string &path) {
    plogp_cluster cluster;
    detail::load(path, cluster.models);
    std::ifstream list(path + ".hosts");
    for (std::string host; std::getline(list, host);)
        cluster.hosts.push_back(host);
    if (cluster.hosts.empty() || cluster.hosts.size() * (cluster.hosts.size() - 1) / 2 != cluster.models.size())
        throw std::runtime_error("pongfit: " + path + ".hosts is missing, or is not this archive's");
    return cluster;
}

} // namespace pongfit

#endif
