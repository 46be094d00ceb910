#include <air/Air.h>
#include <air/Air_c.h>

#include <iostream>

extern "C" void log_from_c(uint32_t node);

namespace {

int walk(const air::JSONdoc&& data)
{
    if (!data.HasKey("Balance") || data.HasKey("Disk"))
        return 1;
    auto& rows = data["Balance"]["objs"];
    for (auto& row : rows)
        std::cerr << "walked " << rows[row.first]["index"] << '=' << row.second["period"]["count"] << '\n';
    return 0;
}

} // namespace

void subscribe()
{
    air_request_data({"Disk", "Balance", "Depth", "Busy", "Trip", "Linear", "Across", "Negative", "Packets",
                      "Removed", "Stopped", "Early", "Thinned"},
                     [](const std::string& json) {
                         std::cout << json << '\n';
                         return 0;
                     });
    air_request_data({"Balance", "Depth"}, walk);
    air_request_data(std::vector<std::string>{}, [](const char* json) {
        std::cerr << "plain " << json << '\n';
        return 0;
    });
    log_from_c(Packets);
}
