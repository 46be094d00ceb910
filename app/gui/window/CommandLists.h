#pragma once

class QMainWindow;

namespace dwell {

// Both are read off the window's menus.
void showCommandPalette(QMainWindow& window);
void showKeyList(QMainWindow& window);

} // namespace dwell
