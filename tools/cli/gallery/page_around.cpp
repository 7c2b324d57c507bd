#include "gallery/page.hpp"
#include "page_files.inc"

namespace sconce::cli {

std::string page_around(const std::string& data) {
    const auto text = [](const auto& bytes) { return std::string(std::begin(bytes), std::end(bytes)); };
    std::string html = text(page_html);
    const auto fill = [&](std::string_view mark, const std::string& content) {
        html.replace(html.find(mark), mark.size(), content);
    };
    fill("/*STYLE*/", text(page_css));
    fill("/*PROGRAM*/", text(page_js));
    fill("/*DATA*/", data);  // last, so that it is never searched for a mark
    return html;
}

}  // namespace sconce::cli
